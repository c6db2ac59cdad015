import type { Money } from "../../../../platform/money/amounts.ts";
import type { Instant } from "../../../../platform/time.ts";
import type { Table, World } from "../../../simulator-kit/index.ts";

/** Where Stitch's clients differ, or its documents leave two readings. */
export interface Quirks {
  /** How buyers pay where a page offers both. A slow payment is always by bank. */
  payer: "card" | "bank";
  /** Without one, a bank payment is never confirmed. */
  intermediaryAccount: boolean;
  /** Whether the transaction behind a card payment on a page has the page's reference, and an event of its own. */
  showsHostedTransactions: boolean;
  /** Whether quantities are JSON numbers, and not text. */
  numericQuantities: boolean;
  /** Whether `Idempotency-Key` replays an answer for a day. */
  honoursKeys: boolean;
  /** Whether the event for a bank refund names its payment. */
  linksRefundEvents: boolean;
  pageSizeMax: number;
  /** Whether a charge must have only one of `token` and `paymentMethods`, as the types say. The guides send both. */
  takesTokenAlone: boolean;
  /** The event that a failed try leaves on its request. */
  declineEvent: "PaymentDeclinedByBank" | "PaymentFailed" | "BankError";
  /** Why a card that must not be tried again fails. With `authorizationFailed`, only `retryAdvice` says so. */
  finalReason: "restrictedCard" | "invalidCardError" | "invalidConsentRequest" | "authorizationFailed";
}

const USUAL: Quirks = {
  payer: "card",
  intermediaryAccount: true,
  showsHostedTransactions: true,
  numericQuantities: false,
  honoursKeys: false,
  linksRefundEvents: true,
  pageSizeMax: 2000,
  takesTokenAlone: false,
  declineEvent: "PaymentDeclinedByBank",
  finalReason: "restrictedCard",
};

interface Page {
  id: string;
  externalReference: string | null;
  /** When the status last changed. */
  at: Instant;
}

export interface Request extends Page {
  created: Instant;
  expireAt: Instant | null;
  amount: Money;
  payerReference: string;
  beneficiaryReference: string;
  offers: { card: boolean; bank: boolean };
  status: "Pending" | "Completed" | "Cancelled" | "Expired";
  paid: { amount: Money; by: "card" | "bank" } | null;
  confirmation: { status: "Pending" | "Received" | "Unsettled"; at: Instant } | null;
  declinedAt: Instant[];
}

export interface Consent extends Page {
  status: "Pending" | "Processing" | "Granted" | "Failed" | "Cancelled" | "Expired" | "Revoked";
  initialCharge: { amount: Money; nonce: string; externalReference: string | null } | null;
  authorizationId: string | null;
}

export type Progress = "pending" | "succeeded" | "failed";

/** A charge of a card: on a request's page, on a consent's page, or by a consent's token. */
export interface Charge extends Page {
  amount: Money;
  nonce: string | null;
  status: Progress;
  reason: "insufficientFunds" | Quirks["finalReason"] | "waitingFor3dSecure" | null;
  requestId: string | null;
  consentId: string | null;
}

/** A `Refund` if it has no `chargeId`, and else a `CardRefundTransaction`. */
export interface Refund extends Page {
  created: Instant;
  amount: Money;
  nonce: string;
  status: Progress;
  /** The request's id where there is one, and else the charge's. */
  paymentId: string;
  chargeId: string | null;
}

export interface State {
  world: World;
  quirks: Quirks;
  clientId: string;
  clientSecret: string;
  signingKey: Buffer;
  tokens: Map<string, { scopes: string[]; until: Instant }>;
  nonces: Set<string>;
  /** Stitch learns where a buyer returns to only from the address that the browser opens. */
  returnUrls: Map<string, string>;
  /** A client lists its return addresses exactly. Here the path of the first one used is all that is listed. */
  listedReturnPath?: string;
  /** Calls off what would happen to a page if nothing else did. */
  timers: Map<string, () => void>;
  requests: Table<Request, "reference">;
  consents: Table<Consent, "reference">;
  charges: Table<Charge, "reference" | "request">;
  refunds: Table<Refund, "reference" | "payment">;
}

export function newState(world: World, quirks: Partial<Quirks> = {}): State {
  const reference = (row: Page): string | null => row.externalReference;
  return {
    world,
    quirks: { ...USUAL, ...quirks },
    clientId: `${world.mode}-${world.random(24)}`,
    clientSecret: world.random(48),
    signingKey: Buffer.from(world.random(48), "hex"),
    tokens: new Map(),
    nonces: new Set(),
    returnUrls: new Map(),
    timers: new Map(),
    requests: world.table<Request, "reference">({ reference }),
    consents: world.table<Consent, "reference">({ reference }),
    charges: world.table<Charge, "reference" | "request">({ reference, request: (row) => row.requestId }),
    refunds: world.table<Refund, "reference" | "payment">({ reference, payment: (row) => row.paymentId }),
  };
}

export function newId({ world }: State, kind: string): string {
  const uuid = world.random(32).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  return Buffer.from(`${kind}/${uuid}`).toString("base64");
}

/** Replaces the page's timer. With no time, it only calls the old one off. */
export function setTimer({ world, timers }: State, id: string, at: Instant | null, task?: () => void): void {
  timers.get(id)?.();
  if (at !== null && task) timers.set(id, world.schedule(at, task));
  else timers.delete(id);
}
