import assert from "node:assert/strict";
import type { Message } from "../../../providers/contract/messages.ts";
import { present } from "../../conformance/stand-in.ts";
import type { Callbacks, VerifiedWebhook } from "../callbacks.ts";
import { type Check, LAG_MS, NotTried, needs, type VerifySession } from "../session.ts";

/** Waits for a webhook that verifies and is wanted. If none comes, the error tells a wrong secret from silence. */
export async function awaitWebhook(
  session: VerifySession,
  callbacks: Callbacks,
  waitMs: number,
  isWanted: (message: Message) => boolean,
): Promise<VerifiedWebhook> {
  const heard = await session.until(waitMs, async () => callbacks.heard.find(({ message }) => isWanted(message)));
  if (heard) {
    assert.equal(heard.message.problem, undefined, `the webhook can't be understood: ${heard.message.problem}`);
    return heard;
  }
  if (callbacks.refusal) assert.fail(`a webhook came, and was refused: ${callbacks.refusal}`);
  const events = session.adapter.webhookEvents.join(", ");
  assert.fail(`it did not come to ${session.webhookUrl}${events && `. Subscribe that address to ${events}`}`);
}

export function requirePublic({ terms }: VerifySession): void {
  if (!terms.isPublic) throw new NotTried("It needs --public-url.");
}

export function webhookCheck(callbacks: Callbacks): Check {
  return {
    name: "webhook",
    applies: (adapter) => adapter.verify,
    async run(session) {
      requirePublic(session);
      const { attempt, payment } = needs(session.left.paid, "payment");
      const ours = [attempt.id, attempt.checkoutId, payment.reference];
      const { message, body } = await awaitWebhook(
        session,
        callbacks,
        LAG_MS,
        ({ claim, subject }) =>
          claim?.kind === "payment" && Object.values(subject ?? {}).some((id) => id && ours.includes(id)),
      );
      const query = { ...message.subject, attempt: null, thorough: true, deliveries: async () => [body] };
      const { payments } = present(await session.adapter.lookUp(query, session.io), "snapshot for the webhook");
      const leads = payments.some(({ reference }) => reference === payment.reference);
      assert.ok(leads, "the webhook does not lead to the payment");
      return `"${message.type}" came, verified, and leads to the payment.`;
    },
  };
}
