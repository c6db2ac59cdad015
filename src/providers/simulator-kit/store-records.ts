import type { Instant } from "../../platform/time.ts";
import type { World } from "./definition.ts";
import {
  type BuyOptions,
  STORE_PRODUCTS,
  STORE_TIMES,
  type StoreActions,
  type StoreProduct,
  type StorePurchase,
  type StoreTransaction,
} from "./store.ts";
import type { Table } from "./table.ts";

/** Something that has just happened to a purchase, which already shows it. */
export interface StoreChange {
  type:
    | "bought"
    | "renewed"
    | "recovered"
    | "grace_began"
    | "hold_began"
    | "cancelled"
    | "expired"
    | "refunded"
    | "refund_reversed"
    | "revoked"
    | "upgraded"
    | "transferred";
  purchase: StorePurchase;
  /** The one that was refunded or restored, and otherwise the latest. */
  transaction: StoreTransaction;
  /** A copy of the purchase from before the change. */
  before: StorePurchase;
}

/** How one store differs from another in its records. */
export interface StoreRules {
  /** As in `PurchaseSnapshot.store`. */
  store: string;
  /** Names a new purchase and, the same on every call, each of its transactions. */
  name(): Pick<StorePurchase, "reference" | "transactionIdAt">;
  /** True where an upgrade is a new purchase that replaces the old one. */
  upgradeReplaces: boolean;
  /** True where a new purchase is refunded and revoked unless its `acknowledged` is set in time. */
  needsAcknowledging: boolean;
  /** The ways to buy that it has, of those that only some stores do. */
  sells?: ("alongWith" | "rental")[];
  /** Raises the store's webhooks for it, if it has any. */
  changed(change: StoreChange): void;
}

/** The life of purchases, which is the same in every simulated store. */
export class StoreRecords implements StoreActions {
  readonly #all = new Map<string, StorePurchase>();
  readonly #past: Table<{ id: string; copy: StorePurchase }>;
  readonly #world: World;
  readonly #rules: () => StoreRules;

  constructor(world: World, rules: () => StoreRules) {
    this.#world = world;
    this.#rules = rules;
    this.#past = world.table();
  }

  /** A copy of the purchase as the store's API shows it, which is as it was `faults.lagMs` ago. */
  lagged(reference: string): StorePurchase | undefined {
    return this.#past.lagged.get(reference)?.copy;
  }

  acknowledge(reference: string): void {
    this.#update(this.get(reference), { acknowledged: true });
  }

  find(reference: string): StorePurchase | undefined {
    return this.#all.get(reference);
  }

  get(reference: string): StorePurchase {
    const purchase = this.find(reference);
    if (!purchase) throw new Error(`The simulated store has no purchase "${reference}". Use what buy() gave.`);
    return purchase;
  }

  purchases(): StorePurchase[] {
    return [...this.#all.values()];
  }

  entitled(customerId: string): string[] {
    const held = this.purchases().filter((purchase) => purchase.customerId === customerId && givesAccess(purchase));
    return [...new Set(held.flatMap(productsOf).flatMap((product) => STORE_PRODUCTS[product].entitlements))].sort();
  }

  buy(options: BuyOptions): string {
    const purchase = this.#open(options, "purchase");
    this.#change(purchase, "bought", {});
    return purchase.reference;
  }

  failBilling(reference: string): void {
    this.get(reference).billingFails = true;
  }

  recover(reference: string): void {
    const purchase = this.get(reference);
    purchase.billingFails = false;
    if (purchase.state !== "grace" && purchase.state !== "on_hold") return;
    // Recovery in grace keeps the billing date.
    const from = purchase.state === "grace" ? purchase.paidUntil : null;
    this.#change(purchase, "recovered", this.#charge(purchase, purchase.product, "renewal", from));
  }

  cancel(reference: string): void {
    const purchase = this.get(reference);
    if (!purchase.renews) return;
    if (purchase.state === "active") this.#change(purchase, "cancelled", { renews: false });
    else this.expire(reference);
  }

  expire(reference: string): void {
    const purchase = this.get(reference);
    if (purchase.paidUntil === null || hasEnded(purchase)) return;
    this.#change(purchase, "expired", this.#ended(purchase, "expired"));
  }

  refund(reference: string, transactionId?: string): void {
    const purchase = this.get(reference);
    const transaction = transactionOf(purchase, transactionId);
    if (transaction.refundedAt !== null || transaction.amountMinor === 0) return;
    transaction.refundedAt = this.#world.now();
    const revokes = transaction === transactionOf(purchase) && !hasEnded(purchase);
    this.#change(purchase, "refunded", revokes ? this.#ended(purchase, "revoked") : {}, transaction);
  }

  reverseRefund(reference: string, transactionId?: string): void {
    const purchase = this.get(reference);
    const transaction = transactionOf(purchase, transactionId);
    if (transaction.refundedAt === null) return;
    transaction.refundedAt = null;
    const { until } = transaction;
    const restores = transaction === transactionOf(purchase) && purchase.state === "revoked";
    const state = (until ?? purchase.rentedUntil ?? Infinity) > this.#world.now() ? "active" : "expired";
    this.#change(purchase, "refund_reversed", restores ? { state, paidUntil: until } : {}, transaction);
  }

  revoke(reference: string): void {
    const purchase = this.get(reference);
    if (!hasEnded(purchase)) this.#change(purchase, "revoked", this.#ended(purchase, "revoked"));
  }

  upgrade(reference: string): string {
    const old = this.get(reference);
    if (old.state !== "active" || old.product !== "monthly") return reference;
    if (!this.#rules().upgradeReplaces) {
      this.#change(old, "upgraded", { ...this.#charge(old, "monthly_plus", "upgrade", null), renews: true });
      return reference;
    }
    const next = this.#open({ customerId: old.customerId, sandbox: old.sandbox, product: "monthly_plus" }, "upgrade");
    this.#update(old, { ...this.#ended(old, "expired"), replacedBy: next.reference });
    this.#change(next, "upgraded", { replaces: reference });
    return next.reference;
  }

  transfer(reference: string, customerId: string): void {
    this.#change(this.get(reference), "transferred", { customerId });
  }

  #open(options: BuyOptions, reason: StoreTransaction["reason"]): StorePurchase {
    const { customerId, product = "monthly", sandbox = this.#world.mode === "test", trial, sameAs } = options;
    const { quantity = 1, alongWith = [], rental } = options;
    const rules = this.#rules();
    for (const way of ["alongWith", "rental"] as const) {
      if (options[way] && (!rules.sells?.includes(way) || STORE_PRODUCTS[product].kind === "subscription"))
        throw new Error(`The simulated ${rules.store} does not sell ${product} with "${way}".`);
    }
    if (
      quantity !== 1 &&
      (STORE_PRODUCTS[product].kind !== "consumable" || !Number.isInteger(quantity) || quantity < 1)
    )
      throw new Error("A quantity must be a whole number above zero, and is only for a consumable.");
    const rentedUntil = rental ? this.#world.now() + STORE_TIMES.rentalMs : null;
    const purchase: StorePurchase = {
      store: rules.store,
      ...rules.name(),
      ...(sameAs && { store: sameAs.store, transactionIdAt: sameAs.transactionIdAt }),
      product,
      quantity,
      alongWith,
      rentedUntil,
      customerId,
      sandbox,
      state: "active",
      renews: STORE_PRODUCTS[product].kind === "subscription",
      paidUntil: null,
      graceUntil: null,
      billingFails: false,
      acknowledged: !rules.needsAcknowledging,
      replaces: null,
      replacedBy: null,
      transactions: [],
    };
    this.#all.set(purchase.reference, Object.assign(purchase, this.#charge(purchase, product, reason, null)));
    if (trial) transactionOf(purchase).amountMinor = 0;
    if (rentedUntil !== null)
      this.#world.schedule(rentedUntil, () => hasEnded(purchase) || this.#update(purchase, { state: "expired" }));
    if (purchase.acknowledged) return purchase;
    this.#world.schedule(this.#world.now() + STORE_TIMES.acknowledgeMs, () => {
      if (purchase.acknowledged) return;
      this.refund(purchase.reference);
      this.revoke(purchase.reference);
    });
    return purchase;
  }

  /** Gives the purchase's fields after a charge for a period that starts at `from`, or else now. */
  #charge(
    purchase: StorePurchase,
    product: StoreProduct,
    reason: StoreTransaction["reason"],
    from: Instant | null,
  ): Partial<StorePurchase> {
    const { kind, amountMinor: eachMinor } = STORE_PRODUCTS[product];
    const amountMinor = purchase.alongWith.reduce(
      (sum, other) => sum + STORE_PRODUCTS[other].amountMinor,
      eachMinor * purchase.quantity,
    );
    const at = this.#world.now();
    const until = kind === "subscription" ? (from ?? at) + STORE_TIMES.periodMs : null;
    const id = purchase.transactionIdAt(purchase.transactions.length);
    const transaction = { id, product, reason, at, until, amountMinor, currency: "USD", refundedAt: null };
    if (until !== null) this.#world.schedule(until, () => this.#endPeriod(purchase, until));
    const transactions = [...purchase.transactions, transaction];
    return { product, state: "active", paidUntil: until, graceUntil: null, transactions };
  }

  #endPeriod(purchase: StorePurchase, end: Instant): void {
    const stillUnpaid = (): boolean => purchase.paidUntil === end && !hasEnded(purchase);
    if (!stillUnpaid()) return;
    if (!purchase.renews) this.expire(purchase.reference);
    else if (!purchase.billingFails)
      this.#change(purchase, "renewed", this.#charge(purchase, purchase.product, "renewal", end));
    else {
      const graceUntil = end + STORE_TIMES.graceMs;
      this.#change(purchase, "grace_began", { state: "grace", graceUntil });
      this.#world.schedule(
        graceUntil,
        () => stillUnpaid() && this.#change(purchase, "hold_began", { state: "on_hold" }),
      );
      this.#world.schedule(end + STORE_TIMES.retryMs, () => stillUnpaid() && this.expire(purchase.reference));
    }
  }

  #ended({ paidUntil }: StorePurchase, state: "expired" | "revoked"): Partial<StorePurchase> {
    return { state, renews: false, graceUntil: null, paidUntil: paidUntil && Math.min(paidUntil, this.#world.now()) };
  }

  #update(purchase: StorePurchase, fields: Partial<StorePurchase>): void {
    Object.assign(purchase, fields);
    const transactions = purchase.transactions.map((each) => ({ ...each }));
    this.#past.put({ id: purchase.reference, copy: { ...purchase, transactions } });
  }

  #change(
    purchase: StorePurchase,
    type: StoreChange["type"],
    fields: Partial<StorePurchase>,
    transaction?: StoreTransaction,
  ): void {
    const before = { ...purchase };
    this.#update(purchase, fields);
    this.#rules().changed({ type, purchase, before, transaction: transaction ?? transactionOf(purchase) });
  }
}

/** Every product in the purchase. */
export function productsOf({ product, alongWith }: StorePurchase): StoreProduct[] {
  return [product, ...alongWith];
}

/** Whether the store counts its customer as entitled. */
export function givesAccess({ state }: StorePurchase): boolean {
  return state === "active" || state === "grace";
}

function hasEnded({ state }: StorePurchase): boolean {
  return state === "expired" || state === "revoked";
}

/** The transaction with this id, or else the latest. */
export function transactionOf({ transactions, reference }: StorePurchase, id?: string): StoreTransaction {
  const transaction = transactions.findLast((each) => each.id === (id ?? each.id));
  if (!transaction) throw new Error(`The purchase "${reference}" has no transaction "${id}".`);
  return transaction;
}
