import { z } from "zod";
import { rejectIf } from "../../adapter-kit/calls.ts";
import type { ChargeRequest, StoredCard } from "../../contract/adapter.ts";
import { readAnswer } from "../../contract/provider-error.ts";
import type { DeclineSnapshot, Snapshot } from "../../contract/snapshot.ts";
import { type Answer, type Api, errorOf, kindOf, resultOf, saysDone, saysMissing } from "./api.ts";
import { paidSnapshot } from "./snapshots.ts";
import { CURRENCY, itemName, paymentId, refusal } from "./values.ts";

const UNUSABLE_TOKEN = "4";
const BANK_WORDS = /\(\w\d\)|declin|funds|honou?r|expired|stolen|lost|restricted|not permitted|limit/i;
/** The card's number is invalid, or it is lost, stolen or expired. */
const FINAL_CODES = ["14", "41", "43", "54"];
const CARD = { type: "card" };

const word = z.union([z.string(), z.int()]).transform(String);
/** The forms that a "no" takes in `data.response`, read as its code where it has one. */
const declineCode = z.union([
  z.literal([false, "false"]).transform(() => null),
  z.int().transform(String),
  // A bank's own code, of which 00 means yes.
  z.string().regex(/^(?!00)\d[\dA-Z]$/),
  z.object({ code: word }).transform(({ code }) => code),
]);

function tokenPath({ token }: StoredCard, action: string): string {
  return `/subscriptions/${encodeURIComponent(token)}/${action}`;
}

/** PayFast takes no key for a charge: each call that arrives is a charge. */
export async function chargeCard(api: Api, request: ChargeRequest): Promise<Snapshot | null> {
  const { attemptId, amountMinor } = request;
  rejectIf(refusal(request));
  const answer = await api.call("POST", tokenPath(request.card, "adhoc"), {
    amount: String(amountMinor),
    item_name: itemName(request.description),
    m_payment_id: attemptId,
  });
  if (!saysDone(answer)) {
    const decline = { ...declineIn(answer), reference: attemptId, method: CARD, at: api.io.now() };
    return { ...paidSnapshot(attemptId, []), state: "failed", declines: [decline] };
  }
  const reference = word.pipe(paymentId).safeParse(answer.envelope?.data.pf_payment_id).data;
  if (!reference) return null;
  return paidSnapshot(attemptId, [
    { reference, amountMinor, currency: CURRENCY, fee: null, method: CARD, paidAt: api.io.now() },
  ]);
}

/** Throws unless the answer is a clear decline. Treating an unknown outcome as one would invite a second charge. */
function declineIn(answer: Answer): Pick<DeclineSnapshot, "code" | "message" | "retry"> {
  const { success: saysNo, data: code = null } = declineCode.safeParse(answer.envelope?.data.response);
  // A decline can come in an envelope that says the call itself worked.
  const asRefusal = saysNo && answer.code === 200 ? { ...answer, code: 400 } : answer;
  if (kindOf(asRefusal) !== "rejected" || answer.code === 404) throw errorOf(answer);
  if (code === UNUSABLE_TOKEN || saysMissing(answer)) {
    return { code, message: "This saved card can no longer be used.", retry: "never" };
  }
  // PayFast gives a faulty request the same status as a decline. Only a bank's answer has a code, or a bank's words.
  if (!(typeof answer.envelope?.data.response !== "number" && code) && !BANK_WORDS.test(answer.reason)) {
    throw errorOf(asRefusal);
  }
  return {
    code,
    message: answer.reason || "The card was declined.",
    retry: FINAL_CODES.includes(code ?? "") ? "never" : "later",
  };
}

export async function removeCard(api: Api, card: StoredCard): Promise<void> {
  const answer = await api.call("PUT", tokenPath(card, "cancel"));
  if (saysDone(answer) || saysMissing(answer)) return;
  if (kindOf(answer) !== "rejected") throw errorOf(answer);
  const token = readAnswer(
    z.object({ status_text: z.string() }),
    resultOf(await api.call("GET", tokenPath(card, "fetch"))),
  );
  if (!/^cancel/i.test(token.status_text)) throw errorOf(answer);
}
