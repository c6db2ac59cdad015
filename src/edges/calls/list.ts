// Whatever these files export is a member of the library, under the same name.
export * from "./accounts.ts";
export * from "./customers.ts";
export * from "./invoices.ts";
export * from "./memberships.ts";
export * from "./orders.ts";
export * from "./payments.ts";
export * from "./payouts.ts";
export * from "./purchases.ts";
export * from "./reports.ts";
export * from "./statements.ts";
export * from "./support.ts";
export * from "./work.ts";
