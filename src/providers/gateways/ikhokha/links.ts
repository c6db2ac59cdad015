import { z } from "zod";
import { lenientOptional, parsedTime, text } from "../../adapter-kit/fields.ts";
import type { Query } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { type Api, dataOf, saysMissing } from "./api.ts";
import { readCallback } from "./callbacks.ts";
import { type Account, CURRENCY } from "./settings.ts";

const PAID = "PAID";

/** A link, as the status calls and the history give it. */
export const link = z
  .object({
    paylinkID: text,
    status: z.string().toUpperCase(),
    amount: lenientOptional(z.int().positive()),
    description: lenientOptional(text),
    createdAt: lenientOptional(parsedTime),
    externalTransactionID: lenientOptional(text),
  })
  .refine(({ status, amount }) => status !== PAID || amount !== undefined, {
    path: ["amount"],
    error: "a paid link must give its sum in whole cents",
  });

export function snapshotOf(account: Account, row: z.output<typeof link>): Snapshot {
  const { paylinkID, status, amount, description = "" } = row;
  const snapshot: Snapshot = {
    attemptId: row.externalTransactionID ?? /^[a-z0-9-]{1,40}(?= |$)/.exec(description)?.[0] ?? null,
    checkoutId: paylinkID,
    mode: null,
    state: "open",
    payable: true,
    payments: [],
    details: { linkStatus: status },
  };
  if (status === PAID && amount !== undefined) {
    // `createdAt` is when the link was made, which says nothing of when it was paid.
    const unknown = { fee: null, method: null, paidAt: null, askedAt: row.createdAt };
    const payment = { ...unknown, reference: paylinkID, amountMinor: amount, currency: CURRENCY };
    return { ...snapshot, state: "succeeded", payable: false, payments: [payment] };
  }
  if (account.unpaidStatuses.includes(status)) return snapshot;
  const remedy = "Look at it in iKhokha's dashboard. If the word only means unpaid, add it to unpaidStatuses.";
  return { ...snapshot, oddities: [`iKhokha gives link ${paylinkID} the unknown status "${status}". ${remedy}`] };
}

export async function lookUp(api: Api, query: Query): Promise<Snapshot | null> {
  const linkId = query.paymentReference ?? query.checkoutId ?? query.attempt?.checkoutId;
  const externalReference = query.attemptId ?? query.attempt?.id ?? "";
  if (!linkId && !externalReference) return null;
  const answer = await (linkId
    ? api.call(`/getStatus/${encodeURIComponent(linkId)}`)
    : api.call("/getStatus/external", { query: { externalReference }, signsQuery: api.account.signsQuery }));
  if (saysMissing(answer)) return null;
  const row = dataOf(answer, link);
  if (linkId && row.paylinkID !== linkId) throw new ProviderError("unavailable", "iKhokha answered for another link");
  const snapshot = snapshotOf(api.account, row);
  const declineMatters = snapshot.payable || query.thorough;
  return declineMatters && (await wasDeclined(row.paylinkID, query)) ? withDecline(snapshot, row.paylinkID) : snapshot;
}

/** Only a callback is known to tell of a decline, so it is remembered for the look-ups that follow. */
async function wasDeclined(linkId: string, { attempt, deliveries }: Query): Promise<boolean> {
  if (attempt?.details.declinedLink === linkId) return true;
  const callbacks = (await deliveries()).map(readCallback);
  return callbacks.some((callback) => callback?.paylinkID === linkId && callback.status === "FAILURE");
}

/** All declines on a link look the same, so they count as one. */
function withDecline(snapshot: Snapshot, linkId: string): Snapshot {
  return {
    ...snapshot,
    state: snapshot.payable ? "failed" : snapshot.state,
    declines: [{ reference: linkId, code: null, message: "The payment did not go through.", at: null }],
    details: { ...snapshot.details, declinedLink: linkId },
  };
}
