import { z } from "zod";
import { DAY, HOUR } from "../../../platform/time.ts";
import { flatMapPages } from "../../adapter-kit/paging.ts";
import { bodyHash, refuseIfLarge } from "../../adapter-kit/signatures.ts";
import type { Window } from "../../contract/adapter.ts";
import type { Delivery, Message, PurchaseSubject, Refusal } from "../../contract/messages.ts";
import { parseJson } from "../../contract/provider-error.ts";
import type { Mode } from "../../contract/snapshot.ts";
import type { Api } from "./api.ts";
import { HISTORY_PATH, openEnvironments } from "./environments.ts";
import { notificationPage, type Transaction } from "./objects.ts";
import { kindOf } from "./purchases.ts";
import { Unverified, type Verifier } from "./verifier.ts";

/** An hour short of Apple's limits, which refuse the whole request. */
const HISTORY_MS = { live: 180 * DAY - HOUR, test: 30 * DAY - HOUR };

const PAID_TYPES = ["SUBSCRIBED", "DID_RENEW", "ONE_TIME_CHARGE", "REFUND_REVERSED"];

const envelope = z.object({ signedPayload: z.string().min(1) });

type Notification = Awaited<ReturnType<Verifier["notification"]>>;

function subjectOf(row: Transaction, environment: Mode): PurchaseSubject {
  return { reference: row.originalTransactionId, hints: { environment, kind: kindOf(row) } };
}

/** Null for a notification about no purchase. The outer signature says nothing of the transaction inside. */
async function purchaseIn(verifier: Verifier, mode: Mode, notification: Notification): Promise<PurchaseSubject | null> {
  const { notificationType = "", subtype, data } = notification;
  if (!data?.signedTransactionInfo) return null;
  const row = await verifier.transaction(mode, data.signedTransactionInfo);
  const subject = subjectOf(row, mode);
  const id = row.transactionId;
  if (kindOf(row) === "one_off" && id !== row.originalTransactionId) return subject;
  if (notificationType === "REFUND") return { ...subject, transaction: { id, refunded: true } };
  return PAID_TYPES.includes(notificationType) || subtype === "UPGRADE" ? { ...subject, transaction: { id } } : subject;
}

/** Throws where Apple's revocation check is down, so that the answer is a 5xx and Apple tries again. */
export async function verifyDelivery(verifier: Verifier, { body }: Delivery): Promise<Message | Refusal> {
  const tooLarge = refuseIfLarge(body);
  if (tooLarge) return tooLarge;
  const jws = envelope.safeParse(parseJson(body.toString())).data?.signedPayload;
  if (!jws) {
    const detail = "The body has no signedPayload. Choose Version 2 notifications in App Store Connect.";
    return { refused: "missing_signature", detail };
  }
  const outcome = await verifier.inAnyEnvironment((mode) => verifier.notification(mode, jws));
  if (outcome instanceof Unverified) {
    return { refused: outcome.foreign ? "wrong_source" : "bad_signature", detail: outcome.message };
  }
  const [mode, notification] = outcome;
  const { notificationType = "unknown", subtype, notificationUUID } = notification;
  const message = {
    type: subtype ? `${notificationType}.${subtype}` : notificationType,
    key: notificationUUID || bodyHash(body),
    keyIsSigned: Boolean(notificationUUID),
  };
  try {
    const purchase = await purchaseIn(verifier, mode, notification);
    return { ...message, subject: purchase && { purchase } };
  } catch (error) {
    if (!(error instanceof Unverified)) throw error;
    return { ...message, subject: null, problem: `Its transaction was refused. ${error.message}` };
  }
}

/** An app's signed transaction. Anyone who saw it once can hand it in, so it only says where to look. */
export async function readProof(verifier: Verifier, proof: string | null): Promise<PurchaseSubject | string> {
  if (!proof) return "Give the transaction's jwsRepresentation from StoreKit as the proof.";
  const outcome = await verifier.inAnyEnvironment((mode) => verifier.transaction(mode, proof));
  if (outcome instanceof Unverified)
    return `${outcome.message} Give the transaction's jwsRepresentation from StoreKit.`;
  const [mode, row] = outcome;
  return subjectOf(row, mode);
}

/** Every notification of the window, since one that was answered may still have been lost in a restore. */
export async function* listChanged(api: Api, window: Window): AsyncGenerator<PurchaseSubject[]> {
  const { account, io, verifier } = api;
  for (const environment of await openEnvironments(api)) {
    if (environment !== account.mode && !account.allowSandbox) continue;
    const startDate = Math.max(window.from, io.now() - HISTORY_MS[environment]);
    const endDate = Math.min(window.to, io.now());
    if (startDate >= endDate) continue;
    const call = { environment, path: HISTORY_PATH, body: { startDate, endDate } };
    yield* flatMapPages(api.pages(call, "paginationToken", notificationPage), async (jws) => {
      const subject = await purchaseIn(verifier, environment, await verifier.notification(environment, jws));
      return subject ? [subject] : [];
    });
  }
}
