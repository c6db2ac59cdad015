import type { Instant } from "../../../../platform/time.ts";
import type { Table, World } from "../../../simulator-kit/index.ts";

/** Where accounts differ, or PayFast's documentation leaves two readings. */
export interface Quirks {
  /** The dashboard's "require signature". Off, a form with no signature is taken. */
  requiresSignature: boolean;
  /** Sends the undocumented `PENDING` and `FAILED` notifications. */
  announcesUnpaid: boolean;
  /** How buyers pay. Any but `CC` can be refunded only to a bank account. */
  fundingType: string;
  /** Gives the history as `{"response": "<csv>"}`. */
  wrapsHistory: boolean;
  batchColumn: boolean;
  /** Answers a page with no lines with a 204, and not with the header alone. */
  emptyHistoryIs204: boolean;
  /** Leaves the blank cells off the end of a line. */
  trimsLines: boolean;
  includesLastDay: boolean;
  newestFirst: boolean;
  /** Whether a reversal's line has its payment's id, or one of its own. */
  reversalRepeatsId: boolean;
  wrapsRefundQuery: boolean;
  declineStatus: 200 | 400;
}

const USUAL: Quirks = {
  requiresSignature: true,
  announcesUnpaid: false,
  fundingType: "CC",
  wrapsHistory: false,
  batchColumn: false,
  emptyHistoryIs204: true,
  trimsLines: false,
  includesLastDay: true,
  newestFirst: false,
  reversalRepeatsId: true,
  wrapsRefundQuery: false,
  declineStatus: 400,
};

/** What a form, or a charge of a saved card, asked for. */
export interface Sale {
  attemptId: string | null;
  cents: number;
  fields: Record<string, string | undefined>;
}

/** One post of a form. Posting it again makes another. */
export interface Visit extends Sale {
  id: string;
  paid: boolean;
}

/** A line of the wallet. `cents` and `feeCents` are what it adds to the balance. */
export interface Line {
  id: string;
  type: "FUNDS_RECEIVED" | "FUNDS_RECEIVED_REVERSAL" | "PAYOUT" | "PAYOUT_REVERSAL" | "TOPUP" | "FUNDS_SENT";
  paymentId: string;
  sale: Sale;
  at: Instant;
  cents: number;
  feeCents: number;
  balanceCents: number;
}

export interface State {
  world: World;
  quirks: Quirks;
  merchantId: string;
  merchantKey: string;
  passphrase: string;
  visits: Table<Visit, "attempt">;
  lines: Table<Line, "payment">;
  tokens: Table<{ id: string; sale: Sale; active: boolean }>;
  /** Slow payments, by attempt. */
  clearing: Map<string, { id: string; sale: Sale }>;
  /** The signed text of every notification, for confirming. */
  announced: Set<string>;
  lastId: number;
  balanceCents: number;
}

export function newState(world: World, quirks: Partial<Quirks> = {}): State {
  return {
    world,
    quirks: { ...USUAL, ...quirks },
    merchantId: String(20_000_000 + Number.parseInt(world.random(6), 16)),
    merchantKey: world.random(13),
    passphrase: `sim/${world.random(20)}`,
    visits: world.table<Visit, "attempt">({ attempt: ({ attemptId }) => attemptId }),
    lines: world.table<Line, "payment">({ payment: ({ paymentId }) => paymentId }),
    tokens: world.table(),
    clearing: new Map(),
    announced: new Set(),
    lastId: 1_000_000 + Number.parseInt(world.random(6), 16),
    balanceCents: 0,
  };
}

export function nextId(state: State): string {
  return String(++state.lastId);
}
