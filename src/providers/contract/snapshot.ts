import type { Money } from "../../platform/money/amounts.ts";
import type { Instant } from "../../platform/time.ts";

/** Whether money is real. Test money never pays a live order. */
export type Mode = "test" | "live";

/** A few plain facts in the provider's own words. They are merged into what is stored, and hold no secret. */
export type Details = Record<string, string | number | boolean | null>;

/**
 * What the provider's API says now about one attempt or payment, in our vocabulary. Sums are ISO 4217 minor
 * units and currencies are upper case. It may be partial: what it leaves out is never deleted.
 */
export interface Snapshot {
  /** The attempt id that the fetched object carries, in a field that no browser can set. Never copied from the query. */
  attemptId: string | null;
  /** The provider's id for the checkout, as `checkouts.create` or `prepareCharge` gave it. */
  checkoutId: string | null;
  /** Null where the provider's objects don't say. */
  mode: Mode | null;
  /**
   * - `open`: nothing has come of it yet. Also for a status that the adapter doesn't know, with an oddity.
   * - `processing`: money is authorised or on its way, so the buyer must not be asked to pay again.
   * - `failed`: the latest try was declined.
   * - `closed`: it expired or was cancelled, unpaid.
   * - `succeeded`: money was captured (or a card saved without any), whatever became of it later.
   */
  state: "open" | "processing" | "failed" | "closed" | "succeeded";
  /** Whether a buyer could still pay it. A declined checkout usually can be. */
  payable: boolean;
  /** Captured money only. */
  payments: PaymentSnapshot[];
  declines?: DeclineSnapshot[];
  reservation?: ReservationSnapshot;
  /** A card that the provider will let us charge again. It is kept only if the buyer agreed to that. */
  card?: CardSnapshot;
  /** True for a renewal by the provider's own subscription product, which no attempt of ours began. */
  renewal?: boolean;
  /** Sentences on whatever needs a person, such as an unknown status. Each is a case for as long as it is reported. */
  oddities?: string[];
  /**
   * With `closed`, for a charge that the provider took in and then failed because of our request or the account's
   * set-up: the provider's reason. This is not a decline.
   */
  refusal?: string;
  /** Handed back in every later query and operation on this attempt. */
  details?: Details;
}

/** Captured money, as the provider shows it now. */
export interface PaymentSnapshot extends Money {
  /** The provider's id for this captured money: the dedupe key. */
  reference: string;
  /** What the buyer paid on top of `amountMinor` because the provider passed its fee on. */
  surchargeMinor?: number;
  /** What the provider took off the sum that we asked for, by an offer that the shop set up there. */
  discountMinor?: number;
  /** True for a store's price, which is not what the shop will be paid. */
  indicative?: boolean;
  /** All that the provider keeps, in the currency that it charges it in. Null while unknown. */
  fee: Money | null;
  method: PaymentMethod | null;
  paidAt: Instant | null;
  /** Where `paidAt` is never known: when the buyer was asked to pay. An import dates the payment by it. */
  askedAt?: Instant | null;
  /** For the capture of a reservation: the id of our operation, where the provider carries it. */
  operationId?: string | null;
  /** Left out when they were not read. Refunds that only carry out a dispute or a release don't belong here. */
  refunds?: RefundSnapshot[];
  disputes?: DisputeSnapshot[];
  details?: Details;
}

/** How the buyer paid, for receipts and reports. */
export interface PaymentMethod {
  /** Lower case: `card`, `wallet`, `bank`, `upi`, `knet`, `mobile_money`, `pay_later`, `cash` or the provider's own word. */
  type: string;
  /** Lower case: the card's scheme (`visa`) or the wallet (`apple_pay`). */
  brand?: string | null;
  last4?: string | null;
}

/** Where a refund stands. One that succeeded can still fail later. */
export type RefundStatus = "pending" | "succeeded" | "failed";

/** A refund as the provider shows it now, whoever asked for it. */
export interface RefundSnapshot {
  /** The provider's id for it or, where it has none, a name that is the same in every look-up. */
  reference: string;
  /** The id of our operation, where the refund carries one. */
  operationId: string | null;
  amountMinor: number;
  status: RefundStatus;
  /** Where the provider's status is unknown to us, and `status` defaults to `pending`: a sentence on it. */
  unclear?: string | undefined;
  failureReason?: string | null;
  /** When it was made. Without it, an import dates it as its payment. */
  at?: Instant | null;
  fee?: Money | null;
}

/** An inquiry counts as `open`, and as `won` when it closes with no loss. */
export type DisputeStatus = "open" | "won" | "lost";

/** A chargeback or an inquiry, as the provider shows it now. */
export interface DisputeSnapshot {
  reference: string;
  status: DisputeStatus;
  /** Where the provider's answer doesn't say how it stands, and `status` is only the safest reading: a sentence on it. */
  unclear?: string | undefined;
  /** True while the bank is only asking about the payment: no money has left, and it can be refunded. */
  inquiry?: boolean;
  /** In the payment's currency. */
  amountMinor: number;
  /** How much of it the provider is holding back from the shop right now. */
  withdrawnMinor: number;
  /** Dispute fees so far, less any that were given back. */
  fee?: Money | null;
  /** When it was opened. Without it, an import dates it as its payment. */
  at?: Instant | null;
  respondBy: Instant | null;
  reason: string | null;
}

/** One try that was declined. */
export interface DeclineSnapshot {
  /** Names this one try, the same in every look-up. */
  reference: string;
  code: string | null;
  /** Fit to show to the buyer. */
  message: string;
  /** `never`: the bank says not to try this card again. `with_buyer`: it wants the cardholder present. */
  retry?: "later" | "never" | "with_buyer";
  method?: PaymentMethod | null;
  at: Instant | null;
}

/** Money that is promised and not yet taken. Its captures are the snapshot's payments. */
export interface ReservationSnapshot extends Money {
  reference: string;
  /** `ended`: captured, released or voided. `lapsed`: it ran out with money still reserved. */
  status: "held" | "ended" | "lapsed";
  /** What can still be captured. `amountMinor` is what was reserved at first. */
  remainingMinor: number;
  expiresAt: Instant | null;
}

/** A card that the provider has saved. */
export interface CardSnapshot {
  /** What `charge` needs. Never a card number. */
  token: string;
  /** The same for one card across tokens, where the provider offers that. */
  fingerprint?: string | null;
  brand: string | null;
  last4: string | null;
  expiryMonth: number | null;
  expiryYear: number | null;
  /** Whatever else `charge` needs, such as the email that the card was saved under. */
  details?: Details;
}
