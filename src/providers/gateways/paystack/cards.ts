import { z } from "zod";
import { failedAs } from "../../adapter-kit/calls.ts";
import type { ChargeRequest, StoredCard } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { Mode, Snapshot } from "../../contract/snapshot.ts";
import { toWire } from "./amounts.ts";
import { type Api, dataOf, saysDuplicate, saysMissing } from "./api.ts";
import { readTransaction } from "./look-up.ts";
import { transaction } from "./objects.ts";
import { pausedSnapshot, snapshotOf, UNATTENDED } from "./snapshots.ts";

const UNUSABLE = /invalid authorization|authorization.* (invalid|inactive|deactivated|not reusable)/i;

const paused = z.object({ paused: z.literal([true, 1]) });

/** A second send is harmless: the reference is looked up first, and Paystack allows one transaction for each. */
export async function chargeCard(api: Api, mode: Mode, request: ChargeRequest): Promise<Snapshot | null> {
  const { attemptId, card } = request;
  const earlier = await readTransaction(api, attemptId, false).catch((error: unknown) => {
    // A refused look-up says nothing of an earlier send, so it must not be reported as a refused charge.
    const refused = failedAs(error, "rejected");
    throw refused ? new ProviderError("unavailable", error.message) : error;
  });
  if (earlier) return earlier;

  const email = card.details.email ?? request.customer.email;
  if (!email) throw new ProviderError("unusable_card", "Paystack needs the email that the card was saved under.");
  const answer = await api.call("/transaction/charge_authorization", {
    authorization_code: card.token,
    email,
    ...toWire(request),
    reference: attemptId,
    metadata: JSON.stringify(UNATTENDED),
  });
  if (saysDuplicate(answer)) return null;
  const reason = answer.httpStatus === 400 && answer.body?.status === false ? (answer.body.message ?? "") : "";
  if (saysMissing(answer, "authorization") || UNUSABLE.test(reason)) {
    throw new ProviderError("unusable_card", `Paystack can't use the card: ${answer.body?.message}`);
  }
  const data = dataOf(answer, z.unknown());
  const charged = transaction.safeParse(data).data;
  if (paused.safeParse(data).success && charged?.status !== "success") return pausedSnapshot(attemptId, mode);
  // The answer is not sure to repeat our metadata.
  return charged ? snapshotOf({ ...charged, metadata: UNATTENDED }, api.io.now()) : null;
}

export async function removeCard(api: Api, card: StoredCard): Promise<void> {
  const answer = await api.call("/customer/authorization/deactivate", { authorization_code: card.token });
  if (!saysMissing(answer, "authorization")) dataOf(answer, z.unknown());
}
