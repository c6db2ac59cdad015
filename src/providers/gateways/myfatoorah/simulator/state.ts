import type { Money } from "../../../../platform/money/amounts.ts";
import type { Instant } from "../../../../platform/time.ts";
import type { Table, World } from "../../../simulator-kit/index.ts";

/** The ways in which accounts differ, or in which the documentation can be read. */
export interface Quirks {
  /** The label of the method that buyers pick, where the invoice leaves them the choice. */
  method: string;
  /** A second tab can still pay an invoice that is paid. A slow try that clears late always can. */
  paysTwice: boolean;
  /** A try after a decline is that same transaction, reported again with another result. */
  correctsResults: boolean;
  passesFeesOn: boolean;
  /** `none` is any account outside Kuwait and Saudi Arabia. */
  keys: "all_answers" | "successes_only" | "none";
  /** A request whose key is in use gets a conflict, where otherwise it runs too. */
  locksKeys: boolean;
  notFoundStatus: 200 | 400 | 404;
  /** `IsSuccess` is text, field errors go under their other name, and "no match" ends in an exclamation mark. */
  otherSpellings: boolean;
  refusesEmptyRefundList: boolean;
  /** Entries of the webhook log hold whole deliveries, and not only their data. */
  wrapsLogEntries: boolean;
  /** Of the log and of the invoices report. */
  logPageSize: number;
  /** False for an account that has not subscribed to payment events, which then are not logged either. */
  announcesPayments: boolean;
  /** A capture or a release is a new transaction, beside the hold. */
  updatesMakeTransactions: boolean;
  hostedPageSavesCards: boolean;
}

const DEFAULTS: Quirks = {
  method: "KNET",
  paysTwice: false,
  correctsResults: false,
  passesFeesOn: false,
  keys: "all_answers",
  locksKeys: false,
  notFoundStatus: 400,
  otherSpellings: false,
  refusesEmptyRefundList: false,
  wrapsLogEntries: false,
  logPageSize: 500,
  announcesPayments: true,
  updatesMakeTransactions: false,
  hostedPageSavesCards: true,
};

export const HOLD_DAYS = 7;

export interface Invoice extends Money {
  id: string;
  externalId: string | null;
  /** Names its hosted page or its embedded form. */
  token: string;
  email: string | null;
  method: string;
  holds: boolean;
  /** The try that holds the money, as it was before any capture or release. */
  hold: Transaction | null;
  /** The customer for whom a card that pays is saved. */
  savesFor: string | null;
  redirection: string | null;
  cancelled: boolean;
  createdAt: Instant;
  expiresAt: Instant;
}

export interface Transaction extends Money {
  id: string;
  invoiceId: string;
  status: "INPROGRESS" | "AUTHORIZE" | "SUCCESS" | "FAILED" | "CANCELED";
  errorCode: string;
  cardToken: string;
  at: Instant;
}

export interface Refund {
  id: string;
  invoiceId: string;
  paymentId: string;
  amountMinor: number;
  externalId: string | null;
  /** The idempotency key that it came under. */
  key: string | null;
  status: "Pending" | "Refunded" | "Canceled";
}

export interface Dispute {
  id: string;
  paymentId: string;
  status: "PENDING" | "RESOLVED" | "LOST";
}

interface LoggedEvent {
  id: string;
  at: Instant;
  signature: string;
  body: { Event: { Code: number; Name: string }; Data: object };
}

export interface State {
  world: World;
  quirks: Quirks;
  apiKey: string;
  webhookSecret: string;
  nextId(): string;
  invoices: Table<Invoice, "external" | "token">;
  transactions: Table<Transaction, "invoice">;
  refunds: Table<Refund, "invoice">;
  disputes: Table<Dispute, "payment">;
  cards: Table<{ id: string; customer: string; active: boolean }, "customer">;
  events: Table<LoggedEvent, "name">;
}

export function newState(world: World, quirks: Partial<Quirks> = {}): State {
  let lastId = 6_400_000;
  return {
    world,
    quirks: { ...DEFAULTS, ...quirks },
    // Two simulators are two merchants. For the same keys after a restart, pass a seeded `random`.
    apiKey: `SK_KWT_${world.mode}_${world.random(24)}`,
    webhookSecret: Buffer.from(world.random(32)).toString("base64"),
    nextId: () => String(++lastId),
    invoices: world.table({ external: (row) => row.externalId, token: (row) => row.token }),
    transactions: world.table({ invoice: (row) => row.invoiceId }),
    refunds: world.table({ invoice: (row) => row.invoiceId }),
    disputes: world.table({ payment: (row) => row.paymentId }),
    cards: world.table({ customer: (row) => row.customer }),
    events: world.table({ name: (row) => row.body.Event.Name }),
  };
}
