import { z } from "zod";
import type { Instant } from "../../../platform/time.ts";
import { type Api, dataOf, saysMissing } from "./api.ts";
import { catalogueEntry, type OneOff } from "./objects.ts";
import type { TokenQuery } from "./orders.ts";

/** The end is kept once known, since the catalogue may change afterwards. */
export function storedRentalEnd({ known }: TokenQuery): Instant | null {
  return z.number().nullable().catch(null).parse(known?.details.rentedUntil);
}

/** A purchase says only that it is a rental. Its length is in the catalogue, and its end brings no notification. */
export async function rentalEnd(
  api: Api,
  query: TokenQuery,
  { productLineItem }: OneOff,
  paidAt: Instant,
): Promise<{ rentedUntil: Instant | null; oddities: string[] }> {
  const rented = productLineItem.find((item) => item.productOfferDetails.rentOfferDetails);
  const stored = storedRentalEnd(query);
  if (!rented || stored !== null) return { rentedUntil: stored, oddities: [] };
  const { productId, productOfferDetails } = rented;
  const withoutEnd = (why: string): { rentedUntil: null; oddities: string[] } => ({
    rentedUntil: null,
    oddities: [`A rental of ${productId} has no end, because ${why}`],
  });
  if (productLineItem.length > 1) return withoutEnd("it was bought with other products, and a purchase has one end.");

  const answer = await api.call("GET", `/oneTimeProducts/${encodeURIComponent(productId)}`);
  // Failing here would leave the purchase unacknowledged, for Google to refund.
  const hidden = saysMissing(answer) || answer.status === 401 || answer.status === 403;
  const period = (hidden ? [] : dataOf(answer, catalogueEntry).purchaseOptions).find(
    ({ purchaseOptionId }) => purchaseOptionId === productOfferDetails.purchaseOptionId,
  )?.rentOption?.rentalPeriod;
  if (!period) return withoutEnd("Google does not show its period. Let the service account view app information.");
  const end = Temporal.Instant.fromEpochMilliseconds(paidAt).toZonedDateTimeISO("UTC").add(period);
  return { rentedUntil: end.epochMilliseconds, oddities: [] };
}
