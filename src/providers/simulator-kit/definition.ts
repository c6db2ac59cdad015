import type { NetworkResponse } from "../../platform/network.ts";
import type { Random } from "../../platform/random.ts";
import type { Instant } from "../../platform/time.ts";
import type { KeyPolicy } from "./idempotency.ts";
import type { PayPage } from "./pay-page.ts";
import type { Balance, PayoutPolicy } from "./payouts.ts";
import type { BookedPayout, CardOutcome, Faults, Simulator } from "./simulator.ts";
import type { Indexes, Table } from "./table.ts";
import type { NewWebhook, WebhookPolicy } from "./webhook-queue.ts";
import type { Call, Route } from "./wire.ts";

/** What the kit gives to one provider's simulator. */
export interface World {
  now(): Instant;
  readonly random: Random;
  /** Changes when the simulator starts to listen, so read it when it is needed. */
  readonly url: string;
  readonly mode: "test" | "live";
  /** The definition obeys `feeDelayMs` and `slowRefunds`, and `lagMs` by reading `table.lagged`. The kit does the rest. */
  readonly faults: Faults;
  table<Row extends { id: string }, Index extends string = never>(indexes?: Indexes<Row, Index>): Table<Row, Index>;
  /** The kit makes the payouts, and the definition's routes show them. */
  readonly payouts: Table<BookedPayout>;
  /** What the merchant has not been paid yet: line by line, and as a sum for each currency. */
  readonly balance: Pick<Balance, "unpaid" | "sums" | "payOut">;
  raise(webhook: NewWebhook): void;
  /** Runs `task` with `now()` standing at `at`, before anything later happens. Gives a function that calls it off. */
  schedule(at: Instant, task: () => void): () => void;
  /** Runs the tasks that fell due, then `action`, during which time stands still. */
  act<Result>(action: () => Result): Result;
  /** How a charge of a saved card for this attempt ends. */
  cardOutcome(attemptId: string): CardOutcome;
  /** The address of the hosted page that `SimulatorDefinition.payPage(token)` describes. */
  payPageUrl(token: string): string;
}

/** The refusals that the kit makes for a provider. The definition puts them in its own envelope. */
export interface Failure {
  status: 400 | 401 | 404 | 429 | 500 | 503;
  message: string;
  /** For a 400: the wrong field, with dots for nesting. */
  field?: string | undefined;
}

/** All that is particular to one provider. Leave out refunds, disputes, reservations or slow payments that it lacks. */
export interface SimulatorDefinition
  extends Pick<Simulator, "provider" | "currency" | "pay" | "payElsewhere" | "books">,
    Partial<Pick<Simulator, "clear" | "settleRefund" | "dispute" | "settleDispute">>,
    Partial<Pick<Simulator, "reservation" | "capture" | "release">> {
  /** The provider's name on the pay page. */
  label: string;
  /** The account's settings. The kit adds `provider` and `apiUrl`. */
  settings(): Record<string, unknown>;
  routes: Route[];
  /** The one `Authorization` header that the account takes, or a check of its own. */
  authorized: string | ((call: Call) => boolean);
  failure(failure: Failure, call: Call): NetworkResponse;
  /** Headers for every answer of the API, such as a request id. */
  responseHeaders?(call: Call): Record<string, string>;
  keys?: KeyPolicy;
  /** Left out where the provider makes no payouts. */
  payouts?: PayoutPolicy;
  webhooks: WebhookPolicy;
  /** As `Simulator.refund`. The kit works out the sum where the caller gave none. */
  refund?(paymentReference: string, amountMinor: number): string | null;
  /** Null if there is no such checkout. */
  payPage(token: string): PayPage | null;
}
