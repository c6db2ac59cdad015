import type { Engine } from "../../core/engine/engine.ts";
import { isBeingCreated, slotHolder } from "../../core/rules/attempts.ts";
import { spendPromptBudget } from "../../flows/attempts/prompt.ts";
import { startAttempt } from "../../flows/attempts/start.ts";
import { chooseTransfer } from "../../flows/payments/transfers.ts";
import { type ErrorCode, PaidonceError } from "../../platform/errors.ts";
import { emailAddress } from "../../platform/input.ts";
import { offersFor, unclosableCheckout } from "./offer.ts";
import { consentText, type Rejection } from "./pay-form.ts";
import { savesCardByDefault, termsStamp } from "./renewals.ts";
import { buyerStatus, liveCheckout, type Visit } from "./status.ts";
import { BY_TRANSFER, transferOffer } from "./transfer.ts";
import type { Translator } from "./translator.ts";

/** The engine's own messages are for the shop, and name its accounts. */
const PROBLEMS: Partial<Record<ErrorCode, Rejection["problem"]>> = {
  provider_unavailable: "providerProblem",
  checkout_refused: "refusedProblem",
  amount_not_accepted: "refusedProblem",
  not_supported: "refusedProblem",
  payment_processing: "earlierCheckoutProblem",
  too_many_attempts: "tooManyProblem",
};

/** Acts on the pay form. Gives the address to go on to, or why the form must be shown again. */
export async function startFromForm(
  engine: Engine,
  visit: Visit,
  form: URLSearchParams,
  translator: Translator,
): Promise<string | Rejection> {
  const { record, order } = visit;
  const payUrl = engine.links.pay(order.id);
  if (!buyerStatus(visit).canPay) return payUrl;

  const offers = offersFor(engine, visit);
  const account = form.get("account") ?? (offers.length === 1 ? (offers[0]?.account.name ?? null) : null);
  const offer = offers.find((each) => each.account.name === account);
  const email = (form.get("email") ?? "").trim();
  // Paying is consent only on a form that showed the terms.
  const agrees = form.has("terms") && savesCardByDefault(visit) ? !form.has("dontSaveCard") : form.has("saveCard");
  const saveCard = offer?.maySaveCard === true && agrees;
  const consent = consentText(translator, visit);
  const reject = (problem: Rejection["problem"], status: number): Rejection => ({
    problem,
    status,
    account,
    email,
    saveCard,
  });
  if (form.has("amendments") && Number(form.get("amendments")) !== (order.amendments?.length ?? 0))
    return reject("amendedProblem", 409);
  if (form.has("terms") && form.get("terms") !== termsStamp(translator, visit))
    return reject("termsChangedProblem", 409);
  const holder = slotHolder(record);
  // Replacing a checkout costs calls to close it, and while those fail no attempt is added for the limit to count.
  const mayReplace = async (): Promise<boolean> =>
    !holder || isBeingCreated(holder) || (await spendPromptBudget(engine, holder.id));
  const refused = (error: unknown): string | Rejection => {
    if (!(error instanceof PaidonceError)) throw error;
    if (error.code === "order_not_payable") return payUrl;
    const problem = PROBLEMS[error.code];
    if (!problem) throw error;
    if (!offer) return reject("earlierCheckoutProblem", error.status);
    if (problem === "providerProblem" || problem === "refusedProblem")
      engine.log.warn({ orderId: order.id, error: error.message }, "a buyer could not start a checkout");
    // Providers have rules of their own for an address, and no common way of saying that it broke one.
    const mayBeEmail = error.code === "checkout_refused" && offer.asksEmail;
    return reject(mayBeEmail ? "emailRefusedProblem" : problem, error.status);
  };

  if (account === BY_TRANSFER && transferOffer(engine, visit)) {
    if (email !== "" && !emailAddress.safeParse(email).success) return reject("emailProblem", 400);
    if (!(await mayReplace())) return reject("earlierCheckoutProblem", 429);
    return chooseTransfer(engine, order.id, email || null).then(() => payUrl, refused);
  }
  if (!offer) return reject("choiceProblem", 400);
  const address = offer.asksEmail ? email || (order.buyerEmail ?? "") : undefined;
  if (address !== undefined && !emailAddress.safeParse(address).success) return reject("emailProblem", 400);

  const live = liveCheckout(visit);
  const keepsCard = saveCard || order.kind === "card_setup";
  const keepsEmail = address === undefined || address === order.buyerEmail;
  const resumes = live?.accountId === offer.account.id && (live.cardConsent !== null) === keepsCard && keepsEmail;
  const earlier = unclosableCheckout(engine, visit);
  const wasWarned = earlier?.id === form.get("warnedOf");
  if (earlier && form.has("warnedOf") && !wasWarned && !resumes) return reject("staleFormProblem", 409);
  if (!resumes && !(await mayReplace())) return reject("earlierCheckoutProblem", 429);

  try {
    const choices = { saveCard, consent, reserve: offer.reserve, email: address };
    const { url } = await startAttempt(engine, order.id, { account: offer.account.name, ...choices });
    return wasWarned ? `${url}?warned` : url;
  } catch (error) {
    return refused(error);
  }
}
