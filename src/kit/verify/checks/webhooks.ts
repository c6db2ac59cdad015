import assert from "node:assert/strict";
import type { Message } from "../../../providers/contract/messages.ts";
import { present } from "../../conformance/stand-in.ts";
import type { Door, Heard } from "../door.ts";
import { type Check, LAG_MS, NotTried, needs, type Trial } from "../trial.ts";

/** Waits for a webhook that verifies and is wanted. If none comes, the error tells a wrong secret from silence. */
export async function awaitWebhook(
  trial: Trial,
  door: Door,
  waitMs: number,
  isWanted: (message: Message) => boolean,
): Promise<Heard> {
  const heard = await trial.until(waitMs, async () => door.heard.find(({ message }) => isWanted(message)));
  if (heard) {
    assert.equal(heard.message.problem, undefined, `the webhook can't be understood: ${heard.message.problem}`);
    return heard;
  }
  if (door.refusal) assert.fail(`a webhook came, and was refused: ${door.refusal}`);
  const events = trial.adapter.webhookEvents.join(", ");
  assert.fail(`it did not come to ${trial.webhookUrl}${events && `. Subscribe that address to ${events}`}`);
}

export function requirePublic({ terms }: Trial): void {
  if (!terms.isPublic) throw new NotTried("It needs --public-url.");
}

export function webhookCheck(door: Door): Check {
  return {
    name: "webhook",
    applies: (adapter) => adapter.verify,
    async run(trial) {
      requirePublic(trial);
      const { attempt, payment } = needs(trial.left.paid, "payment");
      const ours = [attempt.id, attempt.checkoutId, payment.reference];
      const { message, body } = await awaitWebhook(
        trial,
        door,
        LAG_MS,
        ({ claim, subject }) =>
          claim?.kind === "payment" && Object.values(subject ?? {}).some((id) => id && ours.includes(id)),
      );
      const query = { ...message.subject, attempt: null, thorough: true, deliveries: async () => [body] };
      const { payments } = present(await trial.adapter.lookUp(query, trial.io), "snapshot for the webhook");
      const leads = payments.some(({ reference }) => reference === payment.reference);
      assert.ok(leads, "the webhook does not lead to the payment");
      return `"${message.type}" came, verified, and leads to the payment.`;
    },
  };
}
