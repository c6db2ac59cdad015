import { DAY, type Instant } from "../../../../platform/time.ts";
import type { Table, World } from "../../../simulator-kit/index.ts";

/** Where Razorpay's accounts differ, or its pages disagree. */
export interface Quirks {
  /** Whether a second order with one receipt is refused. */
  uniqueReceipts: boolean;
  /** Whether the filter on receipts also matches a part of one. That takes a scan. */
  matchesPartOfReceipt: boolean;
  badKeyStatus: 400 | 401;
  /** Whether a list holds what was created in the very second of `from` or `to`. */
  inclusiveBounds: boolean;
  /** How long a failed try can still be authorised, and an authorisation waits for its capture. */
  lateWindowMs: number;
  sendsFailures: boolean;
  /** Whether the buyer pays the fee on top. */
  passesFeesOn: boolean;
  /** The wait before a saved card is debited. Live, it is 36 hours and 5 minutes. */
  debitDelayMs: number;
  /** Whether lists, too, leave out orders that are too old to be fetched. */
  hidesOldOrders: boolean;
  /** How buyers pay, unless they are saving a card. */
  method: "card" | "upi" | "netbanking" | "wallet";
}

const USUAL: Quirks = {
  uniqueReceipts: false,
  matchesPartOfReceipt: false,
  badKeyStatus: 401,
  inclusiveBounds: true,
  lateWindowMs: 5 * DAY,
  sendsFailures: true,
  passesFeesOn: false,
  debitDelayMs: 0,
  hidesOldOrders: false,
  method: "card",
};

export type Notes = Record<string, string | number>;

export interface Entity {
  id: string;
  createdAt: Instant;
}

export interface Order extends Entity {
  amount: number;
  currency: string;
  receipt: string | null;
  notes: Notes;
  status: "created" | "attempted" | "paid";
  attempts: number;
  /** Set where paying it registers a card. */
  mandate?: { customerId: string; maxAmount: number };
  /** What the browser posted to the hosted page. */
  page?: { description: string; email?: string; callbackUrl: string; cancelUrl: string | null };
}

export interface Payment extends Entity {
  orderId: string;
  amount: number;
  /** The part of `amount` that is the fee, passed on. */
  surcharge: number;
  /** Set where an offer made `amount` less than the order's. */
  offerId?: string;
  currency: string;
  status: "created" | "authorized" | "captured" | "refunded" | "failed";
  method: Quirks["method"];
  email: string;
  refunded: number;
  capture?: { fee: number; tax: number; feeShownAt: Instant };
  errorReason?: string;
  token?: Token;
}

export interface Refund extends Entity {
  paymentId: string;
  amount: number;
  currency: string;
  receipt: string | null;
  notes: Notes;
  status: "pending" | "processed" | "failed";
}

export interface Dispute extends Entity {
  paymentId: string;
  amount: number;
  currency: string;
  status: "open" | "won" | "lost";
}

interface Customer extends Entity {
  email: string | null;
}

export interface Token extends Entity {
  customerId: string;
  maxAmount: number;
  deleted: boolean;
}

export interface State {
  world: World;
  quirks: Quirks;
  keyId: string;
  keySecret: string;
  webhookSecret: string;
  orders: Table<Order, "receipt">;
  payments: Table<Payment, "order">;
  refunds: Table<Refund, "payment">;
  disputes: Table<Dispute, "payment">;
  customers: Table<Customer, "email">;
  tokens: Table<Token>;
}

export function newState(world: World, quirks?: Partial<Quirks>): State {
  return {
    world,
    quirks: { ...USUAL, ...quirks },
    keyId: `rzp_${world.mode}_${world.random(14)}`,
    keySecret: world.random(24),
    webhookSecret: world.random(32),
    orders: world.table<Order, "receipt">({ receipt: (row) => row.receipt }),
    payments: world.table<Payment, "order">({ order: (row) => row.orderId }),
    refunds: world.table<Refund, "payment">({ payment: (row) => row.paymentId }),
    disputes: world.table<Dispute, "payment">({ payment: (row) => row.paymentId }),
    customers: world.table<Customer, "email">({ email: (row) => row.email }),
    tokens: world.table<Token>(),
  };
}

export function newEntity({ world }: State, prefix: string): Entity {
  return { id: `${prefix}_${world.random(14)}`, createdAt: world.now() };
}
