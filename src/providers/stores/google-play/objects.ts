import { z } from "zod";
import { AMOUNT_MINOR_MAX, type Money } from "../../../platform/money/amounts.ts";
import { currencyDigits, isCurrency } from "../../../platform/money/currencies.ts";

/** A token, order id or product id. All go into paths, so one of only dots is refused. */
export const opaqueId = z.string().regex(/^(?!\.+$)[!-~]{1,2000}$/);

const time = z.iso.datetime({ offset: true }).transform(Date.parse);
const accountIds = z.object({ obfuscatedExternalAccountId: z.string().optional() });
const present = z.object({}).optional();
const NANOS = 1_000_000_000n;

/** Google leaves out a part that is zero. Null for a sum that whole minor units can't hold. */
export const money = z
  .object({
    currencyCode: z.string(),
    units: z
      .string()
      .regex(/^-?\d{1,19}$/)
      .default("0"),
    nanos: z.int().default(0),
  })
  .transform(({ currencyCode: currency, units, nanos }): Money | null => {
    if (!isCurrency(currency)) return null;
    const scaled = (BigInt(units) * NANOS + BigInt(nanos)) * 10n ** BigInt(currencyDigits(currency));
    const fits = scaled >= 0n && scaled % NANOS === 0n && scaled / NANOS <= AMOUNT_MINOR_MAX;
    return fits ? { amountMinor: Number(scaled / NANOS), currency } : null;
  });

const lineItem = z.object({
  productId: opaqueId,
  expiryTime: time.optional(),
  latestSuccessfulOrderId: opaqueId.optional(),
  autoRenewingPlan: z.object({ autoRenewEnabled: z.boolean().optional() }).optional(),
  prepaidPlan: present,
});

export const subscription = z.object({
  subscriptionState: z.enum([
    "SUBSCRIPTION_STATE_PENDING",
    "SUBSCRIPTION_STATE_ACTIVE",
    "SUBSCRIPTION_STATE_IN_GRACE_PERIOD",
    "SUBSCRIPTION_STATE_CANCELED",
    "SUBSCRIPTION_STATE_ON_HOLD",
    "SUBSCRIPTION_STATE_PAUSED",
    "SUBSCRIPTION_STATE_EXPIRED",
    "SUBSCRIPTION_STATE_PENDING_PURCHASE_CANCELED",
  ]),
  acknowledgementState: z.string().optional(),
  startTime: time.optional(),
  lineItems: z.tuple([lineItem], lineItem),
  linkedPurchaseToken: opaqueId.optional(),
  externalAccountIdentifiers: accountIds.optional(),
  outOfAppPurchaseContext: z
    .object({ expiredPurchaseToken: opaqueId.optional(), expiredExternalAccountIdentifiers: accountIds.optional() })
    .optional(),
  testPurchase: present,
});
export type Subscription = z.output<typeof subscription>;

const productItem = z.object({
  productId: opaqueId,
  productOfferDetails: z
    .object({
      consumptionState: z.string().optional(),
      quantity: z.int().positive().default(1),
      refundableQuantity: z.int().nonnegative().optional(),
      purchaseOptionId: z.string().optional(),
      rentOfferDetails: present,
    })
    .prefault({}),
});

export const oneOff = accountIds.extend({
  purchaseStateContext: z.object({ purchaseState: z.enum(["PURCHASED", "PENDING", "CANCELLED"]) }),
  orderId: opaqueId.optional(),
  acknowledgementState: z.string().optional(),
  purchaseCompletionTime: time.optional(),
  productLineItem: z.tuple([productItem], productItem),
  testPurchaseContext: present,
});
export type OneOff = z.output<typeof oneOff>;

export const catalogueEntry = z.object({
  purchaseOptions: z
    .array(
      z.object({ purchaseOptionId: z.string(), rentOption: z.object({ rentalPeriod: z.iso.duration() }).optional() }),
    )
    .default([]),
});

const partialRefund = z.object({ state: z.string().optional(), refundDetails: z.object({ total: money }).optional() });

export const order = z.object({
  orderId: z.string(),
  purchaseToken: z.string().optional(),
  state: z.enum(["PENDING", "PROCESSED", "CANCELED", "PENDING_REFUND", "PARTIALLY_REFUNDED", "REFUNDED"]),
  createTime: time,
  total: money.optional(),
  lineItems: z.array(z.object({ productId: z.string().optional(), total: money.optional() })).default([]),
  orderHistory: z
    .object({
      processedEvent: z.object({ eventTime: time.optional() }).optional(),
      partialRefundEvents: z.array(partialRefund).optional(),
    })
    .optional(),
});
export type Order = z.output<typeof order>;

export const voidedPage = z.object({
  voidedPurchases: z.array(z.object({ purchaseToken: opaqueId, orderId: opaqueId.optional() })).default([]),
  tokenPagination: z.object({ nextPageToken: z.string().optional() }).optional(),
});
