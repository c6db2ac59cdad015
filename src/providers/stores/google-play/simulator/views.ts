import { HOUR, isoTime } from "../../../../platform/time.ts";
import {
  STORE_PRODUCTS,
  STORE_TIMES,
  type StorePurchase,
  type StoreTransaction,
  transactionOf,
} from "../../../simulator-kit/index.ts";
import { productsOf } from "../../../simulator-kit/store-records.ts";
import { PACKAGE_NAME } from "./identity.ts";

export function isSubscription({ product }: StorePurchase): boolean {
  return STORE_PRODUCTS[product].kind === "subscription";
}

/** Parts that are zero are left out. */
function dollars(cents: number): object {
  const [units, nanos] = [Math.floor(cents / 100), (cents % 100) * 10_000_000];
  return { currencyCode: "USD", ...(units > 0 && { units: String(units) }), ...(nanos > 0 && { nanos }) };
}

function acknowledgement({ acknowledged }: StorePurchase): string {
  return `ACKNOWLEDGEMENT_STATE_${acknowledged ? "ACKNOWLEDGED" : "PENDING"}`;
}

function firstCharge(purchase: StorePurchase): StoreTransaction {
  return transactionOf(purchase, purchase.transactionIdAt(0));
}

const STATES = {
  active: "ACTIVE",
  grace: "IN_GRACE_PERIOD",
  on_hold: "ON_HOLD",
  expired: "EXPIRED",
  revoked: "EXPIRED",
};

export function subscriptionView(purchase: StorePurchase): object {
  const { state, renews, product, customerId, replaces } = purchase;
  return {
    kind: "androidpublisher#subscriptionPurchaseV2",
    regionCode: "US",
    startTime: isoTime(firstCharge(purchase).at),
    subscriptionState: `SUBSCRIPTION_STATE_${state === "active" && !renews ? "CANCELED" : STATES[state]}`,
    acknowledgementState: acknowledgement(purchase),
    lineItems: [
      {
        productId: product,
        expiryTime: isoTime(purchase.graceUntil ?? purchase.paidUntil),
        latestSuccessfulOrderId: transactionOf(purchase).id,
        offerDetails: { basePlanId: "p1m" },
        autoRenewingPlan: {
          ...(renews && { autoRenewEnabled: true }),
          recurringPrice: dollars(STORE_PRODUCTS[product].amountMinor),
        },
      },
    ],
    ...(replaces && { linkedPurchaseToken: replaces }),
    ...(purchase.replacedBy && { canceledStateContext: { replacementCancellation: {} } }),
    ...(customerId && { externalAccountIdentifiers: { obfuscatedExternalAccountId: customerId } }),
    ...(purchase.sandbox && { testPurchase: {} }),
  };
}

function quantityOf({ product, quantity }: StorePurchase, productId: string): number {
  return productId === product ? quantity : 1;
}

/** A purchase names its option, and only the catalogue says how long that lasts. */
export function catalogueView(productId: string): object {
  const purchaseOptions = [
    { purchaseOptionId: "buy", state: "ACTIVE", buyOption: { multiQuantityEnabled: true } },
    { purchaseOptionId: "rent", state: "ACTIVE", rentOption: { rentalPeriod: `PT${STORE_TIMES.rentalMs / HOUR}H` } },
  ];
  return { packageName: PACKAGE_NAME, productId, purchaseOptions };
}

export function productView(purchase: StorePurchase): object {
  const { id, at, refundedAt } = firstCharge(purchase);
  const productLineItem = productsOf(purchase).map((productId) => {
    const quantity = quantityOf(purchase, productId);
    const productOfferDetails = {
      quantity,
      ...(refundedAt === null && { refundableQuantity: quantity }),
      ...(purchase.rentedUntil === null
        ? { purchaseOptionId: "buy" }
        : { purchaseOptionId: "rent", rentOfferDetails: {} }),
      consumptionState: "CONSUMPTION_STATE_YET_TO_BE_CONSUMED",
    };
    return { productId, productOfferDetails };
  });
  return {
    kind: "androidpublisher#productPurchaseV2",
    regionCode: "US",
    orderId: id,
    purchaseCompletionTime: isoTime(at),
    purchaseStateContext: { purchaseState: purchase.state === "revoked" ? "CANCELLED" : "PURCHASED" },
    acknowledgementState: acknowledgement(purchase),
    productLineItem,
    ...(purchase.customerId && { obfuscatedExternalAccountId: purchase.customerId }),
    ...(purchase.sandbox && { testPurchaseContext: { fopType: "TEST" } }),
  };
}

export function orderView(purchase: StorePurchase, charge: StoreTransaction): object {
  const total = dollars(charge.amountMinor);
  const bundle = productsOf(purchase).map((productId) => {
    const quantity = quantityOf(purchase, productId);
    return {
      productId,
      total: dollars(STORE_PRODUCTS[productId].amountMinor * quantity),
      oneTimePurchaseDetails: { quantity },
    };
  });
  return {
    orderId: charge.id,
    purchaseToken: purchase.reference,
    state: charge.refundedAt === null ? "PROCESSED" : "REFUNDED",
    createTime: isoTime(charge.at),
    lastEventTime: isoTime(charge.refundedAt ?? charge.at),
    total,
    tax: dollars(0),
    lineItems: isSubscription(purchase) ? [{ productId: charge.product, total }] : bundle,
    orderHistory: {
      processedEvent: { eventTime: isoTime(charge.at) },
      ...(charge.refundedAt !== null && {
        refundEvent: { eventTime: isoTime(charge.refundedAt), refundDetails: { total } },
      }),
    },
  };
}

export function voidedView({ reference, acknowledged }: StorePurchase, charge: StoreTransaction): object {
  return {
    kind: "androidpublisher#voidedPurchase",
    purchaseToken: reference,
    orderId: charge.id,
    purchaseTimeMillis: String(charge.at),
    voidedTimeMillis: String(charge.refundedAt),
    ...(acknowledged ? { voidedSource: 0, voidedReason: 1 } : { voidedSource: 2, voidedReason: 8 }),
  };
}
