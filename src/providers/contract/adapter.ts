import type { Money } from "../../platform/money/amounts.ts";
import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import type { Instant } from "../../platform/time.ts";
import type { AgreedRate } from "./fees.ts";
import type { Activity, Delivery, Message, Refusal, Subject } from "./messages.ts";
import type { Payouts } from "./payouts.ts";
import type { Purchases } from "./purchases.ts";
import type { CardSnapshot, Details, Mode, RefundSnapshot, Snapshot } from "./snapshot.ts";
import type { Permission, TestMode } from "./test-mode.ts";

/**
 * One account at one provider. An adapter translates and decides nothing. What its provider can't do it leaves
 * out, and the engine plans around that.
 *
 * Methods fail by throwing a `ProviderError`. In those that move money (`refunds.send`, `cards.charge` and the
 * two of `reservations`) the request that moves it must be the last one made, and be made once.
 */
export interface Adapter {
  /** The name used in configs, such as `stripe`. */
  provider: string;
  /** What buyers see when they choose how to pay. */
  label: string;
  mode: Mode;
  /** True where too little of the provider's API is confirmed, so that the operator should be warned. */
  experimental?: boolean;
  /** Every secret of the account, so that the engine can keep them out of logs. The first is its API credential. */
  secrets: string[];
  /** The most calls to make in a second, over all processes. */
  requestsPerSecond: number;
  /** How long to wait for an answer, where the provider needs more than the default of 12 seconds. */
  timeoutMs?: number;
  /** The events to subscribe to in the provider's dashboard. */
  webhookEvents: string[];

  /** What `identify` would give, where the settings name the merchant. Two merchants may then share a credential. */
  merchantId?: string;
  /** Proves that the credentials work, and gives the provider's id for the merchant if it has one. */
  identify(io: ProviderIo): Promise<string | null>;
  /** A sentence on why this account can't take the sum, or null if it can. */
  refuses(money: Money): string | null;
  /** Checks the raw bytes in constant time before parsing them. Left out where the provider sends no webhooks. */
  verify?(delivery: Delivery, io: ProviderIo): Message | Refusal | Promise<Message | Refusal>;
  /** Null means that the provider knows nothing of it so far. An error must never become null. */
  lookUp(query: Query, io: ProviderIo): Promise<Snapshot | null>;
  /** Whether look-ups give fees sooner or later, so that a missing one is worth asking for again. */
  reportsFees: boolean;
  /** The account's `fees` setting, as it was given. The engine compares each fee with it. */
  fees?: AgreedRate[] | undefined;
  /**
   * Pages of snapshots for checkouts created in the window, so that a backlog takes one call for many payments.
   * It skips any that would need a further call, such as one with refunds.
   */
  listSnapshots?(window: Window, io: ProviderIo): AsyncIterable<Snapshot[]>;
  /** Pages of every captured payment, refund and dispute in the window, ours or not, for reconciliation. */
  listActivity?(window: Window, io: ProviderIo): AsyncIterable<Activity[]>;

  checkouts: Checkouts;
  refunds?: Refunds;
  cards?: Cards;
  reservations?: Reservations;
  purchases?: Purchases;
  payouts?: Payouts;

  /** For a provider whose keys can be restricted: all that the engine will need, for `doctor` to probe. */
  permissions?: Permission[];
  testMode?: TestMode;
}

/** An adapter's only access to the network and the clock. */
export interface ProviderIo {
  /** Waits its turn under the rate limit. Throws a `ProviderError` for a 429 and when no answer comes. */
  request(request: NetworkRequest): Promise<NetworkResponse>;
  now(): Instant;
}

/** From `from`, up to but not including `to`. A provider with coarser filters may give more. */
export interface Window {
  from: Instant;
  to: Instant;
}

/** What the engine has stored about an attempt. */
export interface KnownAttempt extends Money {
  id: string;
  kind: AttemptKind;
  checkoutId: string | null;
  createdAt: Instant;
  details: Details;
}

/** `hosted`: the provider's page. `widget`: its embedded form or mobile sheet. `card`: a saved card, with no browser. */
export type AttemptKind = "hosted" | "widget" | "card";

/** What a look-up asks about, with all that the engine knows of it. */
export interface Query extends Subject {
  /** Null when the subject matches none of our attempts. */
  attempt: KnownAttempt | null;
  /** Read refunds and disputes even if the payment shows no sign of any. */
  thorough: boolean;
  /** The verified bodies that prompted this look-up, for a provider whose only look-up is to confirm them. */
  deliveries(): Promise<Buffer[]>;
}

/** How the provider lets a buyer pay. */
export interface Checkouts {
  /** After a lost reply the engine drops the attempt and makes another, since nobody saw its page. */
  create(request: CheckoutRequest, io: ProviderIo): Promise<Checkout>;
  /** Stops it from being paid. Returns quietly if it is too late or done already: the next look-up tells. */
  close?(attempt: KnownAttempt, io: ProviderIo): Promise<void>;
  /** Whether `create` can give a token for an embedded widget or a mobile sheet. */
  widget: boolean;
  /**
   * For a provider that sends buyers back only to addresses that are listed with it. `returnUrl` is then the same for
   * every order, and these are the names of the query parameters in which the provider adds the two ids.
   */
  fixedReturn?: { attemptId: string; checkoutId: string };
  /** Whether the provider insists on the buyer's email. The pay page asks for it if the order has none. */
  needsEmail: boolean;
  /**
   * Whether a return with this query or form could be a declined buyer's, who is then shown the decline at once. Left
   * out where a return means a payment, so that an earlier decline is not shown while the provider's reads catch up.
   */
  mayFollowDecline?(fields: URLSearchParams): boolean;
  /** How long money can still turn up after we gave an attempt up. Zero where closing is certain. */
  watchAfterCloseMs: number;
  /** How long money may be `processing` before a person should look. */
  processingMs: number;
}

/** One item of an order, for the provider to show. */
export interface OrderLine {
  name: string;
  quantity: number;
  unitAmountMinor: number;
  /** The shop's code for the item. */
  sku?: string;
  /** The rate of tax that the price includes, as decimal text. */
  taxPercent?: string;
}

/** All that a provider may need to open a checkout for one attempt. */
export interface CheckoutRequest extends Money {
  /** At most 40 lower-case letters, digits and hyphens. The provider must carry it, and it is the idempotency key. */
  attemptId: string;
  kind: "hosted" | "widget";
  description: string;
  /** The shop's own order number. */
  reference: string | null;
  /** Empty unless they add up to the amount. */
  lines: OrderLine[];
  customer: { id: string | null; email: string | null; providerId: string | null };
  /** Where the buyer comes back to, by GET or POST, whatever the outcome. */
  returnUrl: string;
  /** Where the provider's "back" link leads. */
  cancelUrl: string;
  webhookUrl: string;
  /** When the engine will close it. Where the provider demands a longer life, give the shortest that it allows. */
  expiresAt: Instant;
  /** With an amount of zero, the card is saved and nothing is paid. */
  saveCard: boolean;
  /** Reserve the money, for `reservations.capture` to take later. */
  reserve: boolean;
}

/** A checkout that the provider has opened. */
export interface Checkout {
  /** Null where the provider has no id for it yet. Unique within the account. */
  checkoutId: string | null;
  action: CheckoutAction;
  details?: Details;
}

/** How the buyer gets to a checkout: by a link, a posted form or an embedded widget. */
export type CheckoutAction =
  | { kind: "redirect"; url: string }
  | { kind: "form"; url: string; fields: [name: string, value: string][] }
  | { kind: "widget"; token: string; options?: Details };

/** What every request that moves money carries. */
export interface MoneyCall {
  /** At most 40 lower-case letters, digits and hyphens: the idempotency key, the same on every send. */
  operationId: string;
}

/** Tells the engine whether a call with no answer may be sent again. */
export interface Resendable {
  /** How long the provider is sure to treat a second send as the first. Zero if that is not certain at all. */
  keyLifetimeMs: number;
}

/** How the provider gives money back. */
export interface Refunds extends Resendable {
  /** Gives the refund as the provider answered, or null if the answer only says that it was accepted. */
  send(request: RefundRequest, io: ProviderIo): Promise<RefundSnapshot | null>;
  /** False where a refund may come back without our id. Then one is sent at a time, and matched by its amount. */
  carriesOurId: boolean;
}

/** A refund of some or all of one payment. */
export interface RefundRequest extends MoneyCall, Money {
  paymentReference: string;
  paymentDetails: Details;
  reason: string | null;
}

/** How the provider keeps cards, and charges them with no buyer present. */
export interface Cards extends Resendable {
  /** Makes the provider's record of a customer, where cards need one. `key` is the same on every try. */
  createCustomer?(customer: { key: string; id: string; email: string | null }, io: ProviderIo): Promise<string>;
  /** Whether a checkout of zero can save a card. */
  savesWithoutPayment: boolean;
  /** How long to wait for the answer to `charge`, where it takes longer than the adapter's other calls. */
  timeoutMs?: number;
  /** Creates, without moving money, an object that can be paid only once. Its id is stored before `charge`. */
  prepareCharge?(request: ChargeRequest, io: ProviderIo): Promise<string>;
  /**
   * A decline is a `failed` snapshot, and a card that is gone an `unusable_card` error. Any other refusal is
   * `rejected`, and is never held against the buyer. Null means accepted, with the outcome left to a look-up.
   */
  charge(request: ChargeRequest, io: ProviderIo): Promise<Snapshot | null>;
  remove?(card: StoredCard, io: ProviderIo): Promise<void>;
}

/** What the engine kept of a `CardSnapshot`. */
export interface StoredCard extends Pick<CardSnapshot, "token"> {
  details: Details;
  providerCustomerId: string | null;
}

/** One charge of a saved card. */
export interface ChargeRequest extends MoneyCall, Money {
  attemptId: string;
  /** What `prepareCharge` gave. */
  checkoutId: string | null;
  card: StoredCard;
  customer: { id: string; email: string | null };
  description: string;
  webhookUrl: string;
  returnUrl: string;
}

/** How the provider captures or releases money that it has reserved. */
export interface Reservations extends Resendable {
  /** `always`: every checkout ends in a reservation that the provider guarantees. `on_request`: a hold on a card. */
  when: "always" | "on_request";
  /** False where the first capture releases the rest by itself. */
  severalCaptures: boolean;
  capture(request: ReservationRequest & Money, io: ProviderIo): Promise<void>;
  /** Gives up all that is still reserved, whether or not some was captured. */
  release(request: ReservationRequest, io: ProviderIo): Promise<void>;
}

/** Names the reservation to capture from or release. */
export interface ReservationRequest extends MoneyCall {
  attempt: KnownAttempt;
  reservationReference: string;
  capturedMinor: number;
}
