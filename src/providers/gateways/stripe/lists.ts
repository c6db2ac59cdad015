import { z } from "zod";
import { SECOND } from "../../../platform/time.ts";
import { flatMapPages } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import type { Activity } from "../../contract/messages.ts";
import { readAnswer } from "../../contract/provider-error.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { exactMoney } from "./amounts.ts";
import { type Api, type Params, pathOf } from "./api.ts";
import { disputeStatus } from "./disputes.ts";
import { INTENT_EXPANSION, listsToRead } from "./look-up.ts";
import * as objects from "./objects.ts";
import { type Charge, collectionOf, type Dispute, expanded, type Refund, type Session } from "./objects.ts";
import { isMarkedRelease, PARTIAL_CAPTURE, REFUND_EXPANSIONS, refundStatus } from "./refunds.ts";
import { intentSnapshot, sessionSnapshot } from "./snapshots.ts";

export function createdIn({ from, to }: Window): Params {
  return { created: { gte: Math.floor(from / SECOND), lt: Math.ceil(to / SECOND) } };
}

/** Nothing for a session that is not an attempt, or that needs a further call. */
function listedSnapshot(session: Session): Snapshot[] {
  const intent = session.payment_intent;
  if (!session.metadata?.attempt_id || session.setup_intent || typeof intent === "string") return [];
  if (!intent) return [sessionSnapshot(session, undefined)];
  if (typeof intent.latest_charge === "string" || Object.values(listsToRead(intent, session)).includes(true)) return [];
  return [sessionSnapshot(session, intentSnapshot(intent))];
}

/** Hosted checkouts only: widgets and saved cards have no session. */
export async function* listSnapshots(api: Api, window: Window): AsyncIterable<Snapshot[]> {
  const params = { ...createdIn(window), expand: [`data.payment_intent.${INTENT_EXPANSION}`] };
  for await (const page of api.pages(objects.session, "checkout/sessions", params)) yield page.flatMap(listedSnapshot);
}

function minorUnits(amount: number | null | undefined, currency: string | null | undefined): number | undefined {
  return typeof amount === "number" && currency ? exactMoney(amount, currency)?.amountMinor : undefined;
}

async function chargeActivity(api: Api, charge: Charge): Promise<Activity[]> {
  // A bank debit is in the balance while it is still pending, and stays listed after it fails.
  if ((charge.status ?? "succeeded") !== "succeeded" || charge.captured === false) return [];
  let { metadata } = charge;
  if (charge.payment_intent && Object.keys(metadata ?? {}).length === 0) {
    ({ metadata } = await api.get(objects.paymentIntent, pathOf("payment_intents", charge.payment_intent)));
  }
  const reference = charge.payment_intent ?? charge.id;
  return [
    {
      subject: { paymentReference: reference, attemptId: metadata?.attempt_id ?? undefined },
      claim: { kind: "payment", reference },
      amountMinor: minorUnits(charge.amount_captured ?? charge.amount, charge.currency),
    },
  ];
}

function partActivity(part: Refund | Dispute, claim: Activity["claim"]): Activity {
  const paymentReference = part.payment_intent ?? part.charge ?? part.id;
  return { subject: { paymentReference }, claim, amountMinor: minorUnits(part.amount, part.currency) };
}

function refundActivity(refund: Refund): Activity[] {
  // The released part of a hold can be listed as a refund with no balance transaction.
  const offBalance = refund.status === "succeeded" && refund.balance_transaction === null;
  if (isMarkedRelease(refund) || (offBalance && !refund.metadata?.operation_id)) return [];
  return [partActivity(refund, { kind: "refund", reference: refund.id, status: refundStatus(refund.status) })];
}

function disputeActivity(dispute: Dispute): Activity {
  return partActivity(dispute, { kind: "dispute", reference: dispute.id, status: disputeStatus(dispute.status) });
}

const balanceEntry = z.object({
  id: z.string(),
  reporting_category: z.string().nullish(),
  source: z.union([z.looseObject({ id: z.string() }), z.string()]).nullish(),
});

async function entryActivity(api: Api, entry: z.output<typeof balanceEntry>): Promise<Activity[]> {
  const { source } = entry;
  const id = typeof source === "string" ? source : source?.id;
  const collection = id && collectionOf(id);
  if (!collection || entry.reporting_category === PARTIAL_CAPTURE) return [];
  const object = expanded(source) ?? (await api.get(z.unknown(), pathOf(collection, id)));
  if (collection === "charges") return chargeActivity(api, readAnswer(objects.charge, object));
  if (collection === "refunds") return refundActivity(readAnswer(objects.refund, object));
  return [disputeActivity(readAnswer(objects.dispute, object))];
}

/**
 * The balance is dated by when money moved, so it shows an old checkout that was paid today and a refund that
 * failed weeks later. Waiting refunds and inquiries have moved none, and come from their own lists.
 */
export async function* listActivity(api: Api, window: Window): AsyncIterable<Activity[]> {
  const created = createdIn(window);
  const listed = new Set<string>();
  const isNew = ({ claim }: Activity): boolean => !listed.has(claim.reference) && Boolean(listed.add(claim.reference));
  const entries = api.pages(balanceEntry, "balance_transactions", { ...created, expand: ["data.source"] });
  for await (const page of flatMapPages(entries, (entry) => entryActivity(api, entry))) yield page.filter(isNew);
  for await (const page of api.pages(objects.refund, "refunds", { ...created, expand: REFUND_EXPANSIONS }))
    yield page.flatMap(refundActivity).filter(isNew);
  for await (const page of api.pages(objects.dispute, "disputes", created))
    yield page.map(disputeActivity).filter(isNew);
}
