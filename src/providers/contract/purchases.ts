import type { Money } from "../../platform/money/amounts.ts";
import type { Instant } from "../../platform/time.ts";
import type { ProviderIo, Window } from "./adapter.ts";
import type { PurchaseSubject } from "./messages.ts";
import type { Details, Mode, PaymentSnapshot } from "./snapshot.ts";

/** Subscriptions and one-off purchases that a store or a provider sells and renews by itself. */
export interface Purchases {
  /**
   * What the API says now about the purchase that the subject names, or about all those of its customers. Empty
   * means that the store knows nothing of it. An error must never become that. Sandbox purchases are given too.
   */
  lookUp(query: PurchaseQuery, io: ProviderIo): Promise<PurchaseSnapshot[]>;
  /**
   * Turns what an app handed over into something to look up. It proves nothing, since the look-up decides. A string
   * is a sentence on why it can't be read. Left out where apps have nothing to hand over.
   */
  readProof?(handed: HandedPurchase, io: ProviderIo): PurchaseSubject | string | Promise<PurchaseSubject | string>;
  /** Called after the grant is committed, until a look-up shows no `acknowledgeBy`. It must be harmless to repeat. */
  acknowledge?(purchase: KnownPurchase, io: ProviderIo): Promise<void>;
  /** Pages of purchases that changed in the window, as far back as the store's history goes. Each is looked up. */
  listChanged?(window: Window, io: ProviderIo): AsyncIterable<PurchaseSubject[]>;
  /** True where prices are what the store says the buyer paid, and not what the shop will be paid. */
  indicative: boolean;
  /** True where it only reports what other stores sold. Its owner of a purchase then takes precedence over theirs. */
  relays: boolean;
  /** Whether sandbox purchases grant access on a live account. They are never money there. */
  allowSandbox: boolean;
}

/** What an app hands in to have its purchase checked. */
export interface HandedPurchase {
  /** Whom the shop's server says that the app is signed in as. */
  customerId: string;
  /** A signed transaction or a purchase token. Null where none was given. */
  proof: string | null;
}

/** What the engine has stored about a purchase. */
export interface KnownPurchase {
  reference: string;
  kind: PurchaseKind;
  productId: string;
  environment: Mode;
  customerId: string | null;
  /** The ids of its transactions so far, oldest first. */
  transactionIds: string[];
  details: Details;
}

/** What a store is asked about, with all that the engine knows of it. */
export interface PurchaseQuery extends PurchaseSubject {
  /** Null unless `reference` names a purchase that is stored. */
  known: KnownPurchase | null;
  /** Read every transaction again, for refunds of old periods. Otherwise those in `known` may be left out. */
  thorough: boolean;
  /** The verified bodies that prompted this look-up, for a price that the API doesn't give. Often there are none. */
  deliveries(): Promise<Buffer[]>;
}

/** A `one_off` is anything that the store doesn't renew: for good, for a fixed time, or to be used up. */
export type PurchaseKind = "subscription" | "one_off";

/**
 * - `pending`: not paid yet.
 * - `active`: paid for or on trial, also when it will not renew.
 * - `grace`: a renewal failed, and access goes on while the store tries again.
 * - `on_hold`: billing retry or a pause, without access. It may come back.
 * - `expired`: it ran out, or never began.
 * - `revoked`: it was taken back before its end, as after a refund.
 *
 * Only `active` and `grace` give access. None is final.
 */
export const PURCHASE_STATES = ["pending", "active", "grace", "on_hold", "expired", "revoked"] as const;

/** Where a purchase stands at its store. */
export type PurchaseState = (typeof PURCHASE_STATES)[number];

/** One purchase as fetched just now. */
export interface PurchaseSnapshot {
  /** Names it on this account through all renewals and transfers. `lookUp` must find it again by this and `known`. */
  reference: string;
  /** Who took the money, in lower case: `app_store`, `play_store`, `stripe`. The same by every route. */
  store: string;
  kind: PurchaseKind;
  productId: string;
  state: PurchaseState;
  /** `test` for a sandbox purchase or a licence tester's. */
  environment: Mode;
  /**
   * The account token or user id that the store holds for it, never copied from the query. Null if it has none, or
   * only an anonymous one. If it changes, the purchase moves to the new customer.
   */
  customerId: string | null;
  /** The names that it unlocks while it gives access. Empty for something that is used up. */
  entitlements: string[];
  /** The end of the paid period or, in grace, of the grace. Null for good. */
  accessUntil: Instant | null;
  /** Whether the store will try to charge again. */
  renews: boolean;
  /** Oldest first. It may be partial: what it leaves out is never deleted. */
  transactions: TransactionSnapshot[];
  /** The reference of a purchase that this one takes over from. That one grants nothing once this is past `pending`. */
  replaces?: string | null;
  /** The reference of an ended purchase by the same buyer, whose customer it takes if it names none. */
  follows?: string | null;
  /** Set while the store waits to be told that it was delivered: the time at which it would refund it. */
  acknowledgeBy?: Instant | null;
  /** Sentences on whatever needs a person. Each is a case for as long as it is reported. */
  oddities?: string[];
  /** Merged into what is stored, and handed back in `known`. */
  details?: Details;
}

/** Some of one product. */
export interface ItemSnapshot {
  productId: string;
  quantity: number;
  /** What one of them cost. It is needed only where one charge bought several products. */
  unitAmountMinor?: number | undefined;
}

/** One charge, or one free period. Leave out any that is not paid yet. */
export interface TransactionSnapshot {
  /** The store's own id for it, the same by every route. With `store`, it is what makes it count once. */
  id: string;
  at: Instant;
  /** Zero for a trial or a shared purchase. Null where this look-up can't tell: one that stays unknown is a case. */
  price: Money | null;
  /** What a one-off's charge bought. Left out, it is one of `productId`. */
  items?: ItemSnapshot[];
  /** True where the store may give every period the same `id`, so that only `at` tells them apart. */
  sharesId?: boolean;
  /** How much of it stands refunded now. Less than before reverses a refund, so leave it out if it was not read. */
  refundedMinor?: number | "all";
  /** From a provider that also takes ordinary payments: the money as `Adapter.lookUp` gives it, booked as it is. */
  payment?: PaymentSnapshot;
}
