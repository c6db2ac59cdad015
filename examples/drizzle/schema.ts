import { integer, pgTable, text } from "drizzle-orm/pg-core";

export const baskets = pgTable("baskets", {
  id: text("id").primaryKey(),
  totalMinor: integer("total_minor").notNull(),
  orderId: text("order_id"),
});

export const shipments = pgTable("shipments", {
  orderId: text("order_id").notNull(),
});
