import { createHmac } from "node:crypto";
import { HOUR, isoTime, MINUTE, SECOND } from "../../../../platform/time.ts";
import { unixSeconds, type WebhookPolicy } from "../../../simulator-kit/index.ts";
import { type Account, attemptOf, stamp } from "./account.ts";
import type { Intent, Resource, StripeEvent } from "./records.ts";
import { shapeOf } from "./shapes.ts";

/** Stripe gives the spans and not the steps: three days when live, and three retries in a few hours in a sandbox. */
export function webhookPolicy(mode: "test" | "live"): WebhookPolicy {
  const live = [MINUTE, 5 * MINUTE, 30 * MINUTE, ...[1, 2, 4, 8, 16, 16, 24].map((hours) => hours * HOUR)];
  return { retryDelaysMs: mode === "live" ? live : [MINUTE, HOUR, 2 * HOUR], timeoutMs: 10 * SECOND };
}

const THIN_PATHS: Partial<Record<Resource["object"], string>> = {
  "checkout.session": "checkout/sessions",
  payment_intent: "payment_intents",
  charge: "charges",
  refund: "refunds",
  invoice: "invoices",
};

/** Raises an event that shows the object as it is now, however late it is delivered. */
export function announce(account: Account, type: string, subject: Resource): void {
  const { twinEvents } = account.quirks;
  const event = raiseSnapshot(account, type, subject);
  if (twinEvents === "snapshot") raiseSnapshot(account, type, subject);
  if (twinEvents !== "thin" || !THIN_PATHS[subject.object]) return;
  const thin = {
    id: `evt_${account.world.random(44)}`,
    object: "v2.core.event",
    type: `v1.${type}`,
    created: isoTime(account.world.now()),
    livemode: account.world.mode === "live",
    related_object: { id: subject.id, type: subject.object, url: `/v1/${THIN_PATHS[subject.object]}/${subject.id}` },
    snapshot_event: event.id,
  };
  raise(account, thin.type, subject, () => thin);
}

function raiseSnapshot(account: Account, type: string, subject: Resource): StripeEvent {
  const event = account.events.put({ ...stamp(account, "event", "evt"), type, unseen: { subject } });
  raise(account, type, subject, () => shapeOf(event, account.world.mode));
  return event;
}

function raise(account: Account, type: string, subject: Resource, payload: () => object): void {
  account.world.raise({
    type,
    attemptId: attemptBehind(account, subject),
    sign(now) {
      // Stripe indents its events, so a receiver that hashes them after parsing fails here as it would there.
      const body = JSON.stringify(payload(), null, 2);
      const time = unixSeconds(now);
      const signatures = [account.quirks.previousWebhookSecret ?? [], account.webhookSecret]
        .flat()
        .map((secret) => `v1=${createHmac("sha256", secret).update(`${time}.${body}`).digest("hex")}`);
      const headers = {
        "content-type": "application/json; charset=utf-8",
        "stripe-signature": `t=${time},${signatures}`,
      };
      return { headers, body };
    },
  });
}

/** The attempt of an intent, which only its session may name. */
export function attemptOfIntent(account: Account, intent: Intent): string | null {
  const { session } = intent.unseen;
  return attemptOf(intent) ?? (session === null ? null : attemptOf(account.sessions.require(session)));
}

function attemptBehind(account: Account, subject: Resource): string | null {
  if (subject.object === "checkout.session" || subject.object === "setup_intent") return attemptOf(subject);
  if (subject.object === "payment_intent") return attemptOfIntent(account, subject);
  return "payment_intent" in subject ? attemptOfIntent(account, account.intents.require(subject.payment_intent)) : null;
}
