import type { Money } from "../../platform/money/amounts.ts";
import type { Network, NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import type { Random } from "../../platform/random.ts";
import type { Clock, Instant } from "../../platform/time.ts";

/** By default a simulator is in test mode, on the real clock and network. */
export interface SimulatorOptions {
  clock?: Clock;
  random?: Random;
  /** Carries the simulator's webhooks. */
  network?: Network;
  /** The address that it believes it has, when it is driven through `handle` and never listens. */
  url?: string;
  mode?: "test" | "live";
}

/** The common options, and the ways in which this account differs from the provider's usual one. */
export type OptionsWithQuirks<Quirks> = SimulatorOptions & { quirks?: Partial<Quirks> };

/**
 * A provider with state, speaking its real wire format. It shares no code with the adapter that it tests.
 * Sums in this interface are ISO 4217 minor units, and checkouts are named by the attempt id that they carry.
 */
export interface Simulator {
  readonly provider: string;
  /** A currency that this provider takes. */
  readonly currency: string;
  readonly url: string;
  /** The account's entry for a config, with `provider` and `apiUrl`. */
  readonly settings: Record<string, unknown>;
  /** Where webhooks go. While it is unset they wait. */
  webhookUrl: string | undefined;
  /** Switches, to be flipped at any time. */
  readonly faults: Faults;
  /** The latest API calls, oldest first. */
  readonly calls: ApiCall[];
  readonly webhooks: Webhooks;

  /** Serves on 127.0.0.1. Webhooks then go out by themselves, unless `manualWebhooks` leaves that to `deliverDue`. */
  listen(options?: { port?: number; manualWebhooks?: boolean }): Promise<void>;
  close(): Promise<void>;
  /** Answers one request with no socket. Rejects where a fault would cut the connection. */
  handle(request: NetworkRequest): Promise<NetworkResponse>;

  /** Shows the provider a signed form, as a browser does. Only a provider whose checkout is a form needs it. */
  visit(action: { url: string; fields?: [string, string][] }): Promise<void>;
  /** Does what a buyer does on the provider's page. Gives null if the checkout can't be paid now. */
  pay(attemptId: string, options?: PayOptions): PayResult | null;
  /** Ends a `slow` payment. */
  clear(attemptId: string, outcome: "succeeded" | "failed"): void;
  /** Takes money for a checkout that this shop never made. Gives the payment's reference. */
  payElsewhere(payment: Money & { attemptId?: string }): string;
  /**
   * Refunds from the provider's dashboard, by default all that is not yet refunded. Gives the refund's reference, or
   * null if the provider would refuse.
   */
  refund(paymentReference: string, amountMinor?: number): string | null;
  /** Moves a refund on, also from `succeeded` to `failed`. */
  settleRefund(refundReference: string, status: "succeeded" | "failed"): void;
  /** Opens a dispute. Gives its reference, or null if there can be none. */
  dispute(paymentReference: string, amountMinor?: number): string | null;
  settleDispute(disputeReference: string, status: "won" | "lost"): void;
  /** What became of the money reserved for an attempt, or null if none was. Move the clock to `expiresAt` to lapse it. */
  reservation(attemptId: string): BookedReservation | null;
  /** Captures from the provider's dashboard. Gives the payment's reference, or null if the provider would refuse. */
  capture(attemptId: string, amountMinor: number): string | null;
  /** Gives up what is still reserved, from the provider's dashboard. False if nothing is. */
  release(attemptId: string): boolean;
  /** How charges of saved cards end from now on. The default is `succeeded`. */
  cardOutcome: CardOutcome | ((attemptId: string) => CardOutcome);
  /** The provider's own books: all captured money, as it is now. */
  books(): BookedPayment[];

  /** Pays the whole balance to the bank. Gives the payout's reference, or null if the provider would make none. */
  payOut(options?: PayOutOptions): string | null;
  /** The bank sends a payout back, and its money returns to the balance. */
  failPayout(payoutReference: string): void;
  /** Moves the balance for a reason that is no payment's. The next payout has it as a line. */
  adjustBalance(adjustment: BalanceAdjustment): void;
  /** The provider's own record of its payouts, oldest first. */
  payouts(): BookedPayout[];
  /** What the provider holds for the shop now, in each currency that has anything to pay out. */
  balance(): Money[];
}

/** How a payout differs from the usual one. */
export interface PayOutOptions {
  /** The default is the simulator's. */
  currency?: string;
  /** Pays this much less than its lines come to, and says nothing of it. */
  shortMinor?: number;
  /** What the payout itself costs. */
  feeMinor?: number;
  /** How many credits it arrives as. */
  parts?: number;
}

/** A standalone fee or tax, a reserve, a conversion or a correction. */
export interface BalanceAdjustment {
  kind: "fee" | "tax" | "reserve" | "conversion" | "adjustment";
  /** Negative for a charge or a hold, and positive for a release. */
  amountMinor: number;
  /** The default is the simulator's. */
  currency?: string;
}

/** One payout in the provider's own books. Its amount is the net of its lines, less `feeMinor` and `shortMinor`. */
export interface BookedPayout extends Money {
  /** The provider's reference. */
  id: string;
  status: "paid" | "failed";
  feeMinor: number;
  shortMinor: number;
  createdAt: Instant;
  arrivesAt: Instant;
  failedAt: Instant | null;
  /** What the bank statement would show. */
  credits: { bankReference: string; amountMinor: number }[];
  lines: BookedLine[];
}

/** One movement of the balance, by `amountMinor - feeMinor`. */
export interface BookedLine extends Money {
  id: string;
  /** `carried` is the sum of the failed payout that `reference` names. */
  kind: "payment" | "refund" | "dispute" | "carried" | BalanceAdjustment["kind"];
  reference: string;
  paymentReference: string | null;
  feeMinor: number;
  at: Instant;
}

/** How a charge of a saved card ends. `needs_buyer`: the bank wants the cardholder present. */
export type CardOutcome = "succeeded" | "declined" | "declined_for_good" | "needs_buyer";

/** What happens when the buyer pays. */
export interface PayOptions {
  /** The default is `succeeded`. `slow` is money that takes days, or an authorisation; `clear` ends it. */
  outcome?: "succeeded" | "declined" | "slow";
  /** Takes another sum or currency than the checkout asked for. */
  amountMinor?: number;
  currency?: string;
  /** Takes this much off, by an offer that the shop set up at the provider. Ignored where the provider has none. */
  discountMinor?: number;
}

/** What came of the buyer's try. */
export interface PayResult {
  /** Null unless money was captured. */
  paymentReference: string | null;
  /** What the provider would send the browser back with. Null where it keeps the buyer on its page. */
  browserReturn: NetworkRequest | null;
}

/** One payment in the provider's own books, to compare ours with. */
export interface BookedPayment extends Money {
  reference: string;
  attemptId: string | null;
  paidAt: Instant;
  /** What an offer took off the sum that was asked for. */
  discountMinor?: number;
  /** The fees on the payment, its refunds and its disputes. Null where the provider's API never tells. */
  feeMinor: number | null;
  refunds: {
    reference: string;
    operationId: string | null;
    amountMinor: number;
    status: "pending" | "succeeded" | "failed";
  }[];
  disputes: {
    reference: string;
    amountMinor: number;
    withdrawnMinor: number;
    status: "open" | "won" | "lost";
    /** Set while the bank is only asking, and has taken nothing. */
    inquiry?: boolean;
  }[];
}

/** `amountMinor` was reserved at first, and is the sum of what is captured, released and remaining. */
export interface BookedReservation extends Money {
  reference: string;
  /** `ended`: captured, released or voided. `lapsed`: it ran out with money still reserved. */
  status: "held" | "ended" | "lapsed";
  capturedMinor: number;
  /** Given back to the buyer, by a release or a lapse. */
  releasedMinor: number;
  remainingMinor: number;
  expiresAt: Instant;
}

/** One request to the simulator's API. */
export interface ApiCall {
  at: Instant;
  method: string;
  path: string;
  /** `read`: a look-up or a list. `money`: a charge, refund, capture or release. `write`: anything else. */
  kind: "read" | "write" | "money";
}

/**
 * - `unreachable`: the connection is cut before the provider acts.
 * - `error`: a 503, before it acts.
 * - `throttled`: a 429 with Retry-After.
 * - `lost_reply`: it acts, then the connection is cut.
 * - `error_after`: it acts, then answers 500. A provider with idempotency keys stores that answer.
 * - `unauthorized`: it refuses the credentials.
 * - `malformed`: a 400, as if the request lacked a field that the provider requires.
 */
export type ApiFault =
  "unreachable" | "error" | "throttled" | "lost_reply" | "error_after" | "unauthorized" | "malformed";

/** How many times one webhook is delivered, and how late. */
export interface WebhookFate {
  /** Zero drops it, two duplicates it. */
  copies: number;
  delayMs: number;
}

/** The ways in which a simulator can misbehave. All are off at first. */
export interface Faults {
  /** Asked once for each new webhook. */
  webhook: (webhook: Webhook) => WebhookFate;
  /** Webhooks that are due together go out newest first. */
  reorder: boolean;
  /** Asked before each API call. It may wait, to hold the call up. */
  api: (call: ApiCall) => ApiFault | undefined | Promise<ApiFault | undefined>;
  /** Reads show the world as it was this long ago. */
  lagMs: number;
  /** Fees show only this long after the payment, where the provider is known to be late with them. */
  feeDelayMs: number;
  /** Calls past this many in one second get a 429. */
  requestsPerSecond: number;
  /** New refunds stay pending until `settleRefund`. */
  slowRefunds: boolean;
}

/** One event that the provider raised, which a test can send as often as it likes. */
export interface Webhook {
  type: string;
  attemptId: string | null;
  /** The request, signed at this moment. */
  request(): NetworkRequest;
}

/** The provider's outgoing webhooks. */
export interface Webhooks {
  /** The latest webhooks that the provider raised, dropped ones too, oldest first. */
  readonly raised: Webhook[];
  /** Sends all that are due, one after another. Refused ones come back on the provider's retry schedule. */
  deliverDue(): Promise<number>;
  /** When the next one is due, or null if none waits. */
  nextDueAt(): Instant | null;
}
