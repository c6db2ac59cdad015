import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import type { Instant } from "../../../../platform/time.ts";
import { type BookedLine, json, Refused, type Table, type World } from "../../../simulator-kit/index.ts";

/** What Klarna does not document, and so may do either way. They can be flipped at any time. */
export interface KlarnaQuirks {
  /** The status of an order that was captured in part and then released. */
  releasedStatus: "CAPTURED" | "PART_CAPTURED";
  /** Whether an error is given again under its idempotency key. */
  keepsErrors: boolean;
  /** Whether the hosted page's API sends a body with its errors. */
  pageErrorBodies: boolean;
  /** Whether settlement rows that cost the shop money are negative. */
  signedSettlements: boolean;
  pageSizeMax: number;
}

export const USUAL_QUIRKS: KlarnaQuirks = {
  releasedStatus: "CAPTURED",
  keepsErrors: true,
  pageErrorBodies: false,
  signedSettlements: false,
  pageSizeMax: 500,
};

export const text = z.string().max(255);

export const line = z
  .object({
    name: text.min(1),
    quantity: z.int().nonnegative(),
    unit_price: z.int().max(100_000_000),
    total_amount: z.int().max(100_000_000),
    total_discount_amount: z.int().nonnegative().default(0),
    reference: text.optional(),
    type: z.string().optional(),
  })
  .refine((each) => each.total_amount === each.quantity * each.unit_price - each.total_discount_amount, {
    path: ["total_amount"],
    error: "must be the quantity times the unit price, less the discount",
  });

type Line = z.output<typeof line>;

export interface Purchase {
  purchase_country: string;
  purchase_currency: string;
  order_amount: number;
  order_lines: Line[];
  merchant_reference1?: string;
  merchant_reference2?: string;
}

interface PaymentSession {
  id: string;
  purchase: Purchase;
  expiresAt: Instant;
}

/** A session of the hosted payment page. */
export interface Session extends PaymentSession {
  status: "WAITING" | "FAILED" | "COMPLETED" | "DISABLED";
  placeOrderMode: "NONE" | "PLACE_ORDER" | "CAPTURE_ORDER";
  urls: { success?: string; failure?: string; back?: string };
  updatedAt: Instant;
  orderId?: string;
  authorizationToken?: string;
}

/** What a capture and a refund are both given. */
export interface Movement {
  amount: number;
  reference?: string | undefined;
  lines: Line[];
}

export interface Capture extends Movement {
  id: string;
  at: Instant;
  fee: number;
}

export interface Refund extends Movement {
  id: string;
  at: Instant;
  /** The buyer's invoices that it was credited to. */
  credits: { captureId: string; amount: number }[];
}

export interface Order {
  id: string;
  purchase: Purchase;
  fraud: "ACCEPTED" | "PENDING" | "REJECTED";
  /** Set once what was left has been given up. */
  ended: "cancelled" | "released" | null;
  createdAt: Instant;
  expiresAt: Instant;
  captures: Capture[];
  refunds: Refund[];
}

export interface SettlementRow {
  id: string;
  orderId: string;
  type: "SALE" | "RETURN" | "FEE";
  /** What it does to the balance. */
  line: BookedLine;
  /** Null until it is paid out. */
  payoutId: string | null;
  fields: object;
}

export interface State {
  world: World;
  quirks: KlarnaQuirks;
  market: { country: string; currency: string };
  apiKey: string;
  paymentSessions: Table<PaymentSession>;
  sessions: Table<Session, "attempt">;
  orders: Table<Order, "attempt">;
  rows: Table<SettlementRow, "order">;
  /** When payouts are due, each as a time and a currency. */
  duePayouts: Set<string>;
}

export function newState(world: World, quirks: KlarnaQuirks, market: State["market"]): State {
  const attempt = ({ purchase }: { purchase: Purchase }): string | undefined => purchase.merchant_reference2;
  return {
    world,
    quirks,
    market,
    apiKey: `klarna_${world.mode}_api_${world.random(40)}`,
    paymentSessions: world.table(),
    sessions: world.table<Session, "attempt">({ attempt }),
    orders: world.table<Order, "attempt">({ attempt }),
    rows: world.table<SettlementRow, "order">({ order: (row) => row.orderId }),
    duePayouts: new Set(),
  };
}

export function newId({ world }: State): string {
  return world.random(30).replace(/(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-8$4-");
}

export function errorAnswer(state: State, status: number, code: string, message: string): NetworkResponse {
  return json({ error_code: code, error_messages: [message], correlation_id: newId(state) }, status);
}

export function refuse(state: State, status: number, code: string, message: string): never {
  throw new Refused(errorAnswer(state, status, code, message));
}
