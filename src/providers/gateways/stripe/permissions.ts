import { z } from "zod";
import type { Permission } from "../../contract/test-mode.ts";
import { type Connect, nullIfMissing, nullIfRejected, type Params } from "./api.ts";

export function stripePermissions(connect: Connect): Permission[] {
  // A parameter that Stripe doesn't know makes it refuse the request, so nothing is ever created.
  // Stripe checks permissions first, so a refusal for that parameter means that the key may write.
  const write = (name: string, neededFor: string, path: string): Permission => ({
    name: `${name}: Write`,
    neededFor,
    probe: (io) => connect(io).post(z.unknown(), path, { paidonce_probe: true }).catch(nullIfRejected),
  });
  const read = (name: string, neededFor: string, path: string, params?: Params): Permission => ({
    name: `${name}: Read`,
    neededFor,
    probe: (io) => connect(io).get(z.unknown(), path, { ...params, limit: 1 }),
  });
  return [
    write("Checkout Sessions", "the hosted page", "checkout/sessions"),
    write("Payment Intents", "every payment", "payment_intents"),
    write("Setup Intents", "saving cards", "setup_intents"),
    write("Charges and Refunds", "look-ups and refunds", "refunds"),
    write("Customers", "saving cards", "customers"),
    write("Payment Methods", "saving and removing cards", "payment_methods/pm_none/detach"),
    read("Disputes", "following disputes", "disputes"),
    read("Balance", "fees and reconciliation", "balance_transactions"),
    read("Balance transaction sources", "reconciliation", "balance_transactions", { expand: ["data.source"] }),
    { ...read("Payouts", "following money to the bank", "payouts"), optional: true },
    {
      name: "Subscriptions: Read",
      neededFor: "Stripe Billing",
      optional: true,
      probe: (io) => connect(io).get(z.unknown(), "subscriptions/sub_none").catch(nullIfMissing),
    },
    { ...read("Invoices", "Stripe Billing", "invoices"), optional: true },
  ];
}
