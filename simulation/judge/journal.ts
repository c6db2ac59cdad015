/** One order, as the shop and its buyer remember it. Times are the virtual clock's. */
export interface Sale {
  key: string;
  amountMinor: number;
  currency: string;
  kind: "sale" | "top_up";
  customerId: string | null;
  /** Every id that the shop was given for this key. */
  orderIds: Set<string>;
  /** The shop asked to ship it without the money. */
  onTerms: boolean;
  cancelAsked: boolean;
  outOfStock: boolean;
  /** The shop's handlers fail on it for as long as the faults last. */
  jinxed: boolean;
  /** By key. Asking is not getting: a refund may be refused, or its answer lost. */
  refunds: Map<string, { amountMinor: number; acknowledged?: { id: string; at: number } }>;
  /** What the shop billed from a reservation, by invoice, in the engine or in the provider's dashboard. */
  invoicesMinor: Map<string, number>;
  /** Bank and cash money, and spends of balance, by reference. */
  attested: Map<string, { amountMinor: number; at: number; acknowledged: boolean }>;
}

export interface Heard {
  id: string;
  type: string;
  sequence: number;
  key: string | null;
  /** The refund, dispute or customer that it is about. */
  subjectId: string | null;
}

/** What the people in a run did and were told. The engine has no hand in it. */
export class Journal {
  readonly sales = new Map<string, Sale>();
  /** By key, which is also the customer's id. `cancelledAt` is when they were told that it had ended. */
  readonly members = new Map<string, { id: string; cancelledAt: number | null }>();
  /** The story of each customer of a store, by the customer's id. */
  readonly storeCustomers = new Map<string, string>();
  /** Every call of a handler, failed ones too. */
  readonly heard: Heard[] = [];
  /** Refunds that staff made in a dashboard, as `account reference`. */
  readonly dashboardRefunds = new Set<string>();
  /** Another system's payments that staff import, as `account reference`, with the sum that they then ask to refund. */
  readonly toImport = new Map<string, { key: string; askedMinor: number }>();
  /** Checkouts that took money although a newer one had been handed out, at providers that can close them. */
  readonly paidWhenReplaced: { key: string; attemptId: string }[] = [];
  /** Webhooks that got a 200, by account. */
  readonly acknowledged = new Map<string, number>();
  /** A time by which every fault had worn off, and the engine had had a day to catch up. */
  settledAt = Infinity;
  readonly #keys = new Map<string, string>();

  /** Ties the id of an order, attempt or refund to its sale. */
  link(id: string, key: string): void {
    this.#keys.set(id, key);
  }

  keyOf(id: string | null | undefined): string | null {
    return this.#keys.get(id ?? "") ?? null;
  }

  countAcknowledged(account: string): void {
    this.acknowledged.set(account, (this.acknowledged.get(account) ?? 0) + 1);
  }
}
