import { defineContract, postgres15, postgresDriver } from "@prisma/orm-postgres/contract-builder";

export const contract = defineContract(
  { requiredCapabilities: [...postgres15, ...postgresDriver] },
  ({ field, model, type }) => ({
    models: {
      Basket: model("Basket", {
        fields: {
          id: field.column(type.String()).id(),
          totalMinor: field.column(type.Int()).column("total_minor"),
          orderId: field.column(type.String()).optional().column("order_id"),
        },
      }).sql({ table: "baskets" }),
      Shipment: model("Shipment", {
        fields: { orderId: field.column(type.String()).column("order_id") },
      }).sql({ table: "shipments" }),
    },
  }),
);
