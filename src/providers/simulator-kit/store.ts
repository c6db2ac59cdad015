import type { Money } from "../../platform/money/amounts.ts";
import { DAY, type Instant } from "../../platform/time.ts";
import type { Simulator } from "./simulator.ts";

/** What every simulated store sells. Prices are in USD. */
export const STORE_PRODUCTS = {
  monthly: { kind: "subscription", amountMinor: 999, entitlements: ["pro"] },
  monthly_plus: { kind: "subscription", amountMinor: 1999, entitlements: ["pro", "plus"] },
  lifetime: { kind: "one_off", amountMinor: 4999, entitlements: ["lifetime"] },
  coins: { kind: "consumable", amountMinor: 199, entitlements: [] },
} as const;

/** One of the products that every simulated store sells. */
export type StoreProduct = keyof typeof STORE_PRODUCTS;

/** How long things last in every simulated store. `retryMs` counts from the end of the paid period. */
export const STORE_TIMES = {
  periodMs: 30 * DAY,
  rentalMs: 7 * DAY,
  graceMs: 6 * DAY,
  retryMs: 60 * DAY,
  acknowledgeMs: 3 * DAY,
};

/** Who buys what in a simulated store. */
export interface BuyOptions {
  /** What the app attaches to the purchase. Some stores take only a UUID. Null attaches nothing. */
  customerId: string | null;
  /** The default is `monthly`. */
  product?: StoreProduct;
  /** How many of a consumable. The default is 1. */
  quantity?: number;
  /** Other one-offs in the same purchase, one of each. Only a store that sells bundles takes it. */
  alongWith?: StoreProduct[];
  /** The one-off ends after `STORE_TIMES.rentalMs`, unannounced. Only a store that sells rentals takes it. */
  rental?: boolean;
  /** The default is true in a `test` simulator and false in a `live` one. */
  sandbox?: boolean;
  /** The first period is free. */
  trial?: boolean;
  /** For a simulator that relays other stores: this is that very purchase, with its store and transaction ids. */
  sameAs?: StorePurchase;
}

/** One charge in the store's own books. */
export interface StoreTransaction extends Money {
  id: string;
  product: StoreProduct;
  reason: "purchase" | "renewal" | "upgrade";
  at: Instant;
  /** The end of the period that it pays for. Null for a one-off. */
  until: Instant | null;
  /** Refunds are in full. */
  refundedAt: Instant | null;
}

/** A purchase in the store's own records. */
export interface StorePurchase {
  /** The same as the adapter's `PurchaseSnapshot.reference`. */
  reference: string;
  store: string;
  product: StoreProduct;
  /** How many of `product`. */
  quantity: number;
  alongWith: StoreProduct[];
  rentedUntil: Instant | null;
  customerId: string | null;
  sandbox: boolean;
  state: "active" | "grace" | "on_hold" | "expired" | "revoked";
  renews: boolean;
  /** The end of the paid period. Null for a one-off. */
  paidUntil: Instant | null;
  /** Set from a failed renewal until one succeeds. */
  graceUntil: Instant | null;
  billingFails: boolean;
  /** Always true where the store asks for no acknowledgement. */
  acknowledged: boolean;
  replaces: string | null;
  replacedBy: string | null;
  /** Oldest first, and never empty. */
  transactions: StoreTransaction[];
  /** The id that its transaction in this place has or will have, counting from zero. */
  transactionIdAt(place: number): string;
}

/** What people and the store can do to purchases. Renewal, the end of grace and expiry come by the clock. */
export interface StoreActions {
  /** Gives the purchase's reference. */
  buy(options: BuyOptions): string;
  /** Renewals fail from now on: into grace, then billing retry without access, then expiry. */
  failBilling(reference: string): void;
  /** Renewals work again, and one that is owed is charged now. */
  recover(reference: string): void;
  /** Turns renewal off. Access runs to the end of the period. */
  cancel(reference: string): void;
  /** Ends a subscription now, with no refund. */
  expire(reference: string): void;
  /** Refunds a transaction, by default the latest. Refunding the latest also revokes the purchase. */
  refund(reference: string, transactionId?: string): void;
  /** Takes a refund back, and restores what it revoked. */
  reverseRefund(reference: string, transactionId?: string): void;
  /** Takes access away now, with no refund. */
  revoke(reference: string): void;
  /** Moves to `monthly_plus` now, with a new period and a charge. Gives the reference, which may be a new one. */
  upgrade(reference: string): string;
  /** The store now holds another customer for it. Not every store sends word of that. */
  transfer(reference: string, customerId: string): void;
  /** The store's own books: every purchase as it is now, oldest first. */
  purchases(): StorePurchase[];
  /** The names that this customer may use now by the store's own records, sandbox purchases included, sorted. */
  entitled(customerId: string): string[];
}

/** A store with state, speaking its real wire format. Its reads trail by `faults.lagMs`. */
export interface StoreSimulator
  extends StoreActions,
    Pick<Simulator, "provider" | "currency" | "url" | "settings" | "webhookUrl" | "faults" | "calls" | "webhooks">,
    Pick<Simulator, "listen" | "close" | "handle"> {
  /** What the app would hand to the shop's server as `proof`. */
  proof(reference: string): string;
}
