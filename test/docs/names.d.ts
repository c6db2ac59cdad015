// What the manual's snippets use without defining it. Each page's set-up gives the values.
import type { Order, Payment, Payments, PaymentsOptions } from "paidonce";
import type { ConformanceSubject } from "paidonce/adapter";
import type pg from "pg";

declare global {
  const createPayments: typeof import("paidonce").createPayments;
  const options: PaymentsOptions;
  const payments: Payments;
  const order: Order;
  const payment: Payment;
  const cardId: string;
  const membershipId: string;

  // The shop's own code and data.
  const db: Pick<pg.Pool, "query">;
  const user: { id: string };
  const signUpKey: string;
  const proof: string;
  const secret: string;
  const rawBody: string;
  const headers: Record<string, string>;
  const warehouse: { release(reference: string | null, options: { idempotencyKey: string }): Promise<void> };
  const mailer: { send(mail: { to: string; subject: string; html: string }): Promise<void> };
  function inStock(lines: Order["lines"]): Promise<boolean>;
  function userOf(cookie: string | null): Promise<{ email: string; isStaff: boolean; mayRefund: boolean } | null>;
  function redirect(url: string): void;
  function draw(state: string): void;

  // An adapter's author's.
  const acme: ConformanceSubject["adapter"];
  const acmeSimulator: ConformanceSubject["simulator"];
  function test(name: string, run: () => Promise<void>): void;
}
