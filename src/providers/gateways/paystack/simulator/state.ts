import type { Instant } from "../../../../platform/time.ts";
import type { Table, World } from "../../../simulator-kit/index.ts";

/** Ways in which Paystack's accounts differ, or in which reports of it do. The adapter has to survive each. */
export interface Quirks {
  /** Which headers a webhook carries. With any but `legacy`, the settings have a `webhookSecret`. */
  signatures: "legacy" | "timestamped" | "both";
  /** The buyer pays the fee on top, so `amount` exceeds `requested_amount`. */
  passesFeesOn: boolean;
  /** A refund's `reference` is echoed, and a repeat is a 409. Otherwise a repeat refunds again. */
  keepsRefundReferences: boolean;
  /** The list of refunds obeys `transaction`, and its rows have `transaction_reference`. */
  linksRefunds: boolean;
  /** Refund events have an `id`. */
  numbersRefundEvents: boolean;
  /** The refund that pays out a lost dispute raises refund events too. */
  announcesDisputePayouts: boolean;
  /** A partial refund makes the transaction `reversed`, as a full one does. */
  partialRefundReverses: boolean;
  /** Transactions have a `log` of the buyer's tries. */
  keepsLog: boolean;
  /** A dispute this old reads `archived`, with no resolution or sum. */
  archivesDisputesAfterMs: number;
  /** How refunds and disputes spell their date. */
  dateField: "createdAt" | "created_at";
  notFoundStatus: 400 | 404;
  pageSizeMax: number;
  /** Ids are numbers too long for a float. */
  longIds: boolean;
}

const USUAL: Quirks = {
  signatures: "legacy",
  passesFeesOn: false,
  keepsRefundReferences: false,
  linksRefunds: true,
  numbersRefundEvents: true,
  announcesDisputePayouts: false,
  partialRefundReverses: true,
  keepsLog: true,
  archivesDisputesAfterMs: Number.POSITIVE_INFINITY,
  dateField: "createdAt",
  notFoundStatus: 400,
  pageSizeMax: 100,
  longIds: false,
};

/** Every sum in these rows is in hundredths, as on the wire. */
export interface Transaction {
  id: string;
  reference: string;
  /** Null for a reference that Paystack made up. */
  attemptId: string | null;
  /** Null where there is no page to pay on. */
  accessCode: string | null;
  status: "abandoned" | "pending" | "failed" | "success" | "reversal-pending" | "reversed";
  requested: number;
  amount: number;
  fees: number | null;
  currency: string;
  email: string;
  channel: "card" | "bank_transfer";
  authorizationCode: string | null;
  callbackUrl: string | null;
  metadata: unknown;
  gatewayResponse: string;
  history: { type: "error" | "success"; message: string; at: Instant }[];
  createdAt: Instant;
  paidAt: Instant | null;
}

export interface Refund {
  id: string;
  transactionId: string;
  disputeId: string | null;
  /** As the shop sent it, whether or not the API shows it. */
  reference: string | null;
  merchantNote: string | null;
  amount: number;
  status: "pending" | "processed" | "failed";
  createdAt: Instant;
}

export interface Dispute {
  id: string;
  transactionId: string;
  amount: number;
  resolution: "auto-accepted" | "declined" | null;
  createdAt: Instant;
}

/** A saved card, under its authorization code. */
interface Card {
  id: string;
  email: string;
  active: boolean;
}

export interface State {
  world: World;
  quirks: Quirks;
  secretKey: string;
  signingSecret: string;
  transactions: Table<Transaction, "reference" | "accessCode">;
  refunds: Table<Refund, "transaction" | "reference">;
  disputes: Table<Dispute, "transaction">;
  cards: Table<Card>;
  nextId(): string;
}

export function newState(world: World, chosen: Partial<Quirks> = {}): State {
  const quirks = { ...USUAL, ...chosen };
  let lastId = (quirks.longIds ? 2n ** 63n : 4_000_000_000n) + BigInt(`0x${world.random(6)}`);
  return {
    world,
    quirks,
    secretKey: `sk_${world.mode}_${world.random(40)}`,
    signingSecret: `whsec_${world.random(40)}`,
    transactions: world.table<Transaction, "reference" | "accessCode">({
      reference: (row) => row.reference,
      accessCode: (row) => row.accessCode,
    }),
    refunds: world.table<Refund, "transaction" | "reference">({
      transaction: (row) => row.transactionId,
      reference: (row) => row.reference?.toLowerCase(),
    }),
    disputes: world.table<Dispute, "transaction">({ transaction: (row) => row.transactionId }),
    cards: world.table<Card>(),
    nextId: () => String(++lastId),
  };
}

export function byReference(state: State, reference: string): Transaction | undefined {
  return state.transactions.by("reference", reference)[0];
}

/** How many hundredths make one ISO minor unit. */
export function scaleOf(currency: string): number {
  return currency === "XOF" ? 100 : 1;
}
