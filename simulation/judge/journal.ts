import { SECOND } from "../../src/platform/time.ts";

/** A `goodwill` refund adds to what the buyer is owed. The others pay what was owed already. */
export type Purpose = "goodwill" | "surplus" | "replacement";

export interface RefundAsked {
  amountMinor: number;
  purpose: Purpose;
  /** Asking is not getting: a refund may be refused, or its answer lost. */
  unrefusedTries: number;
  acknowledged?: { id: string; at: number } | undefined;
}

export interface Attested {
  amountMinor: number;
  at: number;
  acknowledgedAt: number | null;
}

/** One order, as the shop and its buyer remember it. Times are the virtual clock's. */
export interface Sale {
  key: string;
  amountMinor: number;
  /** Its first sum, and each that it was to be amended to. */
  everMinor: number[];
  currency: string;
  kind: "sale" | "top_up";
  customerId: string | null;
  /** Every id that the shop was given for this key. */
  orderIds: Set<string>;
  /** The shop asked to ship it without the money. */
  onTerms: boolean;
  expiresAt: number | null;
  cancelAsked: boolean;
  outOfStock: boolean;
  /** The shop's handlers fail on it for as long as the faults last. */
  jinxed: boolean;
  /** Its refunds fail far more often than others. */
  unlucky: boolean;
  /** An operator chose to give back all that was paid. */
  returnsAll: boolean;
  /** An operator chose `refund` on the case of a failed refund. */
  debtSettled: boolean;
  /** When operators asked for a remedy that gives money back. */
  remediedAt: number[];
  /** By key. */
  refunds: Map<string, RefundAsked>;
  /** What the shop billed from a reservation, by invoice, in the engine or in the provider's dashboard. */
  invoicesMinor: Map<string, number>;
  /** Bank and cash money, and spends of balance, by reference. */
  attested: Map<string, Attested>;
}

/** An order that exists. */
export interface Purchase extends Sale {
  id: string;
  payUrl: string;
  email: string;
  orderedAt: number;
}

export interface Sums {
  paidMinor: number;
  refundedMinor: number;
  refundPendingMinor: number;
  /** Open and lost disputes. */
  disputedMinor: number;
  lostMinor: number;
}

/** One thing that a buyer was told. */
export interface Reading {
  key: string;
  at: number;
  /** When the answer came, if later than it was asked for. */
  answeredAt?: number;
  where: "page" | "mail";
  /** The page's state, or the mail's name. */
  says: string;
  text?: string;
  /** The providers' sums at that moment. Absent if news of them was still on its way to us. */
  books?: Sums | undefined;
}

export interface Heard {
  id: string;
  type: string;
  sequence: number;
  at: number;
  key: string | null;
  /** The refund, dispute or customer that it is about. */
  subjectId: string | null;
}

/** A change of plan that a member agreed to, at a quoted price. */
export interface PlanChange {
  key: string;
  membershipId: string;
  period: { startsAt: number; endsAt: number };
  fromMinor: number;
  toMinor: number;
  /** Another interval starts a whole new period. */
  startsAnew: boolean;
  /** The time that the quote is for, and when it was asked for and came. */
  at: number;
  askedAt: number;
  answeredAt: number;
  quotedMinor: number;
  isAcknowledged: boolean;
}

/** From a look-up to the act that rests on it, which may wait for the rate limit. */
const ACTING_MS = 25 * SECOND;

/** What the people in a run did and were told. The engine has no hand in it. */
export class Journal {
  readonly sales = new Map<string, Purchase>();
  /** The order of every checkout that a buyer was sent to, by attempt. */
  readonly checkouts = new Map<string, string>();
  /** Those that neither save a card nor reserve money. */
  readonly ordinaryCheckouts = new Set<string>();
  readonly readings: Reading[] = [];
  /** Orders whose buyers keep reading their page. */
  readonly watched = new Set<Purchase>();
  /** By key, which is also the customer's id. `cancelledAt` is when they were told that it had ended. */
  readonly members = new Map<string, { id: string; joinedAt: number; cancelledAt: number | null }>();
  readonly planChanges: PlanChange[] = [];
  issuesInvoices = false;
  /** Every invoice and credit note that somebody has read. A restore doesn't take these back. */
  readonly documents: { number: string; orderId: string; totalMinor: number }[] = [];
  /** The story of each customer of a store, by the customer's id. */
  readonly storeCustomers = new Map<string, string>();
  /** Every call of a handler, failed ones too. */
  readonly heard: Heard[] = [];
  /** Refunds that staff made in a dashboard, as `account reference`. */
  readonly dashboardRefunds = new Map<string, { purpose: Purpose; at: number }>();
  /** Buyers' disputes, as `account reference`. */
  readonly disputes = new Map<string, { openedAt: number; wonAt?: number }>();
  /** When a provider first acted on a call to move money, by each id in the call. */
  readonly actedOn = new Map<string, number>();
  /** While each account's look-ups lagged, and by how much. */
  readonly lags: { account: string; from: number; to: number; ms: number }[] = [];
  /** While a process stood still. */
  readonly stalls: { from: number; to: number }[] = [];
  /** Another system's payments that staff import, as `account reference`, with the sum that they then ask to refund. */
  readonly toImport = new Map<string, { key: string; askedMinor: number }>();
  /** Checkouts that took money although a newer one had been handed out, at providers that can close them. */
  readonly paidWhenReplaced: { key: string; attemptId: string }[] = [];
  /** The currencies in which the shop has a bank account. Each is named after its currency, in lower case. */
  readonly banks = new Set<string>();
  /** The references of payouts that no bank ever books. */
  readonly neverBanked = new Set<string>();
  /** When staff last imported the whole of every bank's statements. */
  bankedTo = 0;
  /** Webhooks that got a 200, by account. */
  readonly acknowledged = new Map<string, number>();
  /** A time by which every fault had worn off, and the engine had had a day to catch up. */
  settledAt = Infinity;
  /** Whether the shop's usual release checks its stock before an order ships. */
  checksStock = false;
  restored = false;
  /** When a restore lost each checkout that was handed out after the backup, by attempt. */
  readonly lostCheckouts = new Map<string, number>();
  /** Orders whose hung or frozen handler still had its transaction minutes later. */
  readonly leftLocked: (string | null)[] = [];

  /** Attempts that were begun under a key that was not the shop's. */
  readonly strayed = new Set<string>();
  /** Calls to move money that went to a merchant who was not the shop. */
  readonly misdirected: { key: string | null; call: string }[] = [];
  readonly #keys = new Map<string, string>();

  /** Ties the id of an order, attempt or refund to its sale. */
  link(id: string, key: string): void {
    this.#keys.set(id, key);
  }

  keyOf(id: string | null | undefined): string | null {
    return this.#keys.get(id ?? "") ?? null;
  }

  /** What happened at the provider from this time on may be missing from even a fresh look-up that is acted on at `at`. */
  blindSince(account: string, at: number): number {
    let lookedAt = at - ACTING_MS;
    for (const { from, to } of this.stalls.toReversed())
      if (to >= lookedAt && from <= at) lookedAt = Math.min(lookedAt, from - ACTING_MS);
    const lags = this.lags.filter((lag) => lag.account === account && lag.to >= lookedAt && lag.from <= at);
    return lookedAt - Math.max(0, ...lags.map(({ ms }) => ms));
  }

  /**
   * Marks a backup. The function that it gives forgets what a restore is known to lose, and gives the lost orders.
   * The shop's own tables go back with ours, and so does what it has heard. What buyers read meanwhile is not judged.
   */
  mark(backedUpAt: number): (restoredAt: number) => Purchase[] {
    const checkouts = this.checkouts.size;
    const heard = this.heard.length;
    const readings = this.readings.length;
    const acknowledged = new Map(this.acknowledged);
    return (restoredAt) => {
      this.restored = true;
      for (const attemptId of this.checkouts.keys().drop(checkouts)) this.lostCheckouts.set(attemptId, restoredAt);
      this.heard.length = heard;
      this.readings.length = readings;
      for (const account of this.acknowledged.keys()) this.acknowledged.set(account, acknowledged.get(account) ?? 0);
      for (const [key, member] of this.members) {
        if (member.joinedAt >= backedUpAt) this.members.delete(key);
        if ((member.cancelledAt ?? 0) >= backedUpAt) member.cancelledAt = null;
      }
      for (const { refunds, attested } of this.sales.values()) {
        for (const refund of refunds.values())
          if ((refund.acknowledged?.at ?? 0) >= backedUpAt) refund.acknowledged = undefined;
        for (const entry of attested.values())
          if ((entry.acknowledgedAt ?? 0) >= backedUpAt) entry.acknowledgedAt = null;
      }
      const lost = [...this.sales.values()].filter(({ id, orderedAt }) => id && orderedAt >= backedUpAt);
      for (const { orderIds } of lost) orderIds.clear();
      return lost;
    };
  }

  countAcknowledged(account: string): void {
    this.acknowledged.set(account, (this.acknowledged.get(account) ?? 0) + 1);
  }
}
