import { DAY } from "../../../platform/time.ts";
import { entitlementsFor } from "../../adapter-kit/stores.ts";
import type { PurchaseSnapshot } from "../../contract/purchases.ts";
import type { Api } from "./api.ts";
import type { TokenQuery } from "./orders.ts";

const STORE = "play_store";

export const ACKNOWLEDGED = "ACKNOWLEDGEMENT_STATE_ACKNOWLEDGED";

/** Google refunds a purchase that it has not been told was delivered by then. */
export const ACKNOWLEDGE_MS = 3 * DAY;

/** The API doesn't show that a purchase was taken back, so a notification of it is stored. It never decides alone. */
export function wasNotified({ hints, known }: TokenQuery, word: "revoked" | "voided"): boolean {
  return hints?.[word] === true || known?.details[word] === true;
}

export function purchaseIdentity(
  { account }: Api,
  { reference }: TokenQuery,
  productIds: string[],
): Pick<PurchaseSnapshot, "reference" | "store" | "entitlements"> {
  const entitlements = new Set(productIds.flatMap((id) => entitlementsFor(account.entitlements, id)));
  return { reference, store: STORE, entitlements: [...entitlements] };
}
