import type { Sql } from "../../platform/database/database.ts";
import { timestamp } from "../../platform/database/table.ts";
import type { OrderRow } from "../rules/record.ts";
import type { Customer } from "../shapes/customers.ts";

export type CustomerDetails = Pick<Customer, "name" | "email" | "address" | "taxId">;

const READ = `select name, email, address, tax_id as "taxId" from paidonce.customers where id = $1`;

/** Each is null until the shop has given it. */
export async function readCustomerDetails(sql: Sql, customerId: string): Promise<CustomerDetails> {
  const [details] = await sql.query<CustomerDetails>(READ, [customerId]);
  return details ?? { name: null, email: null, address: null, taxId: null };
}

const NEWER_EMAIL = `select email from paidonce.customers where id = $1 and email_changed_at >= ${timestamp("$2")}`;

/** Where mail about an order goes: to the order's address, unless its customer's has changed since it was made. */
export async function currentEmail(sql: Sql, order: OrderRow): Promise<string | null> {
  const own = order.customerEmail ?? order.buyerEmail;
  // An erased order has no address, and must not gain one.
  if (own === null || order.customerId === null) return own;
  const [newer] = await sql.query<{ email: string | null }>(NEWER_EMAIL, [order.customerId, order.createdAt]);
  return newer?.email ?? own;
}
