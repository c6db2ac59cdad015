import { z } from "zod";
import type { Query } from "../../contract/adapter.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { type Api, nullIfMissing, nullWhen, pathOf } from "./api.ts";
import * as objects from "./objects.ts";
import { collectionOf, expanded, type PaymentIntent, type Session, type SetupIntent } from "./objects.ts";
import { REFUND_EXPANSIONS } from "./refunds.ts";
import { type History, intentSnapshot, sessionSnapshot, setupSnapshot } from "./snapshots.ts";

export const INTENT_EXPANSION = "latest_charge.balance_transaction";
const SESSION_EXPANSIONS = [`payment_intent.${INTENT_EXPANSION}`, "setup_intent.payment_method"];

/** Longer than a bank takes to answer, and shorter than a buyer takes to enter another card. */
const SECOND_TRY_AFTER_SECONDS = 5;

/** For details that a payment can be recorded without. Stripe always has them; a small mock may not. */
const nullIfNotServed = nullWhen(({ status }) => status === 404);

/** Which of an intent's lists may have entries, going by the intent alone. */
export function listsToRead(intent: PaymentIntent, session?: Session): Record<keyof History, boolean> {
  const charge = expanded(intent.latest_charge);
  // A success wipes the last error. But a session makes its intent at the first try, so a later charge is a sign.
  const firstTry = intent.created ?? 0;
  const triedBefore =
    firstTry > (session?.created ?? firstTry) && (charge?.created ?? 0) > firstTry + SECOND_TRY_AFTER_SECONDS;
  return {
    charges: Boolean(intent.last_payment_error) || charge?.status === "failed" || triedBefore,
    refunds: Boolean(charge?.amount_refunded || charge?.refunded),
    disputes: Boolean(charge?.disputed),
  };
}

async function readHistory(api: Api, intent: PaymentIntent, query: Query, session?: Session): Promise<History> {
  const toRead = listsToRead(intent, session);
  const list = async <Item extends { id: string }>(
    item: z.ZodType<Item>,
    name: keyof History,
    expand?: string[],
  ): Promise<Item[] | undefined> => {
    if (!toRead[name] && !query.thorough) return undefined;
    return (await api.all(item, name, { payment_intent: intent.id, expand }).catch(nullIfNotServed)) ?? undefined;
  };
  toRead.refunds ||= query.attempt?.details.hasRefunds === true;
  const charges = await list(objects.charge, "charges");
  if (intent.status !== "succeeded") return { charges };
  return {
    charges,
    refunds: await list(objects.refund, "refunds", REFUND_EXPANSIONS),
    disputes: await list(objects.dispute, "disputes"),
  };
}

/** Fetches whatever came back as a bare id in spite of `expand`. */
async function withCharge(api: Api, intent: PaymentIntent): Promise<PaymentIntent> {
  let charge = intent.latest_charge;
  if (typeof charge === "string") {
    const params = { expand: ["balance_transaction"] };
    charge = await api.get(objects.charge, pathOf("charges", charge), params).catch(nullIfNotServed);
  }
  if (typeof charge?.balance_transaction === "string") {
    const path = pathOf("balance_transactions", charge.balance_transaction);
    charge = { ...charge, balance_transaction: await api.get(objects.balanceTransaction, path).catch(nullIfNotServed) };
  }
  return { ...intent, latest_charge: charge };
}

async function readIntent(api: Api, found: PaymentIntent | string, query: Query, session?: Session): Promise<Snapshot> {
  const intent = await withCharge(
    api,
    typeof found === "string"
      ? await api.get(objects.paymentIntent, pathOf("payment_intents", found), { expand: [INTENT_EXPANSION] })
      : found,
  );
  return intentSnapshot(intent, await readHistory(api, intent, query, session));
}

async function readSetup(api: Api, found: SetupIntent | string): Promise<Snapshot> {
  const intent =
    typeof found === "string"
      ? await api.get(objects.setupIntent, pathOf("setup_intents", found), { expand: ["payment_method"] })
      : found;
  if (typeof intent.payment_method !== "string") return setupSnapshot(intent);
  const method = await api.get(objects.paymentMethod, pathOf("payment_methods", intent.payment_method));
  return setupSnapshot({ ...intent, payment_method: method });
}

/** A payment made without an intent, which we never do. */
function foreignPayment(): Snapshot {
  return { attemptId: null, checkoutId: null, mode: null, state: "closed", payable: false, payments: [] };
}

/** `reference` is an intent or, from a thin event, one of its charges, refunds or disputes. */
async function lookUpPayment(api: Api, reference: string, query: Query): Promise<Snapshot | null> {
  const collection = collectionOf(reference);
  if (!collection) return readIntent(api, reference, query).catch(nullIfMissing);
  const part = await api.get(objects.paymentPart, pathOf(collection, reference)).catch(nullIfMissing);
  if (!part) return null;
  if (part.payment_intent) return readIntent(api, part.payment_intent, query);
  return part.charge && collection !== "charges" ? lookUpPayment(api, part.charge, query) : foreignPayment();
}

interface Found {
  snapshot: Snapshot | null;
  intentId?: string;
}

async function lookUpCheckout(api: Api, checkoutId: string, query: Query): Promise<Found> {
  if (checkoutId.startsWith("seti_")) return { snapshot: await readSetup(api, checkoutId).catch(nullIfMissing) };
  if (checkoutId.startsWith("pi_")) {
    const snapshot = await lookUpPayment(api, checkoutId, query);
    return { snapshot: snapshot && { ...snapshot, checkoutId }, intentId: checkoutId };
  }
  const path = pathOf("checkout/sessions", checkoutId);
  const session = await api.get(objects.session, path, { expand: SESSION_EXPANSIONS }).catch(nullIfMissing);
  if (!session) return { snapshot: null };
  const intent = session.payment_intent;
  if (!intent) {
    return {
      snapshot: sessionSnapshot(session, session.setup_intent ? await readSetup(api, session.setup_intent) : undefined),
    };
  }
  const snapshot = sessionSnapshot(session, await readIntent(api, intent, query, session));
  return { snapshot, intentId: typeof intent === "string" ? intent : intent.id };
}

const searchResult = z.object({ data: z.array(objects.paymentIntent) });

/** The last resort: search lags, and misses a session that nobody has tried to pay. */
async function search(api: Api, attemptId: string, query: Query): Promise<Snapshot | null> {
  const params = { query: `metadata['attempt_id']:'${attemptId.replace(/['\\]/g, "\\$&")}'` };
  const { data } = await api.get(searchResult, "payment_intents/search", params);
  const intent = data.find(({ status }) => status === "succeeded") ?? data[0];
  return intent ? readIntent(api, intent.id, query) : null;
}

/** One call for an ordinary paid checkout; more only for declines, refunds, disputes or a thorough query. */
export async function lookUp(api: Api, query: Query): Promise<Snapshot | null> {
  const { attempt, attemptId, paymentReference } = query;
  const checkoutId = query.checkoutId ?? attempt?.checkoutId;
  if (!checkoutId) {
    if (paymentReference) return lookUpPayment(api, paymentReference, query);
    // Without a stored checkout id nobody was given a page or a token, so there is normally nothing to find.
    const wanted = attempt ? query.thorough && attempt.id : attemptId;
    return wanted ? search(api, wanted, query) : null;
  }
  const { snapshot, intentId } = await lookUpCheckout(api, checkoutId, query);
  if (!paymentReference || paymentReference === intentId) return snapshot;
  const other = await lookUpPayment(api, paymentReference, query);
  if (!other || !snapshot || other.attemptId !== snapshot.attemptId) return other ?? snapshot;
  // A second intent that carries the same attempt id is a second charge, and both must be recorded.
  const extra = other.payments.filter(
    ({ reference }) => !snapshot.payments.some((each) => each.reference === reference),
  );
  return extra.length === 0
    ? snapshot
    : { ...snapshot, state: "succeeded", payments: [...snapshot.payments, ...extra] };
}
