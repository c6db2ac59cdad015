import assert from "node:assert/strict";
import type { Adapter } from "../../providers/contract/adapter.ts";
import type { Claim, Delivery } from "../../providers/contract/messages.ts";
import type { Snapshot } from "../../providers/contract/snapshot.ts";
import { PART_MINOR, present, type Rig, type Rule } from "./rig.ts";

const hasWebhooks = (adapter: Adapter): unknown => adapter.verify;

async function paidDeliveries(rig: Rig): Promise<Delivery[]> {
  const deliveries = rig.deliveries((await rig.paid()).attempt.id);
  assert.ok(deliveries.length > 0, "the simulator raised no webhook for a payment");
  return deliveries;
}

function confirmsClaim({ payments, declines = [] }: Snapshot, claim: Claim): boolean {
  const candidates: { reference: string; status?: string }[] = {
    payment: payments,
    decline: declines,
    refund: payments.flatMap(({ refunds = [] }) => refunds),
    dispute: payments.flatMap(({ disputes = [] }) => disputes),
  }[claim.kind];
  const claimed = "status" in claim ? claim.status : undefined;
  return candidates.some(
    ({ reference, status }) => (claim.reference ?? reference) === reference && (claimed ?? status) === status,
  );
}

/** The same settings with one character of each secret changed, late enough to spare any prefix. */
function withOtherSecrets({ settings, adapter }: Rig): unknown {
  return JSON.parse(JSON.stringify(settings), (_name, value) =>
    adapter.secrets.includes(value)
      ? `${value.slice(0, -6)}${value.at(-6) === "a" ? "b" : "a"}${value.slice(-5)}`
      : value,
  );
}

export const webhookRules: Rule[] = [
  {
    name: "each webhook leads to its attempt, and the look-up bears it out",
    applies: hasWebhooks,
    async run(rig) {
      const { attempt, payment } = await rig.paid();
      rig.simulator.refund(payment.reference, PART_MINOR);
      rig.simulator.dispute(payment.reference, PART_MINOR);
      const claims: Claim[] = [];
      for (const delivery of rig.deliveries(attempt.id)) {
        const { subject, claim, problem, mode = rig.adapter.mode } = await rig.message(delivery);
        assert.equal(problem, undefined);
        assert.equal(mode, rig.adapter.mode);
        if (!subject) continue;
        const query = { ...subject, attempt: null, thorough: true, deliveries: async () => [delivery.body] };
        const snapshot = present(await rig.adapter.lookUp(query, rig.io), `snapshot for ${JSON.stringify(subject)}`);
        assert.ok(
          snapshot.attemptId === attempt.id || (attempt.checkoutId && snapshot.checkoutId === attempt.checkoutId),
        );
        if (!claim) continue;
        assert.ok(confirmsClaim(snapshot, claim), `no snapshot bears out ${JSON.stringify(claim)}`);
        claims.push(claim);
      }
      assert.ok(
        claims.some(({ kind }) => kind === "payment"),
        "no webhook claimed the payment",
      );
    },
  },
  {
    name: "copies of a webhook share a key, and other webhooks don't",
    applies: hasWebhooks,
    async run(rig) {
      const attempts = [(await rig.paid()).attempt, (await rig.paid()).attempt];
      const keys = (): Promise<string[]> =>
        Promise.all(
          attempts.flatMap(({ id }) => rig.deliveries(id)).map(async (each) => (await rig.message(each)).key),
        );
      const first = await keys();
      rig.clock.advance(1000);
      assert.deepEqual(await keys(), first);
      assert.ok(first.length >= 2 && new Set(first).size === first.length);
    },
  },
  {
    name: "a webhook signed with another secret is refused",
    applies: hasWebhooks,
    async run(rig) {
      const stranger = rig.subject.adapter(withOtherSecrets(rig) as never);
      for (const delivery of await paidDeliveries(rig)) {
        const result = await rig.verify(delivery, stranger);
        assert.ok("refused" in result && result.refused === "bad_signature" && result.detail);
        rig.assertNoSecret(result.detail);
      }
    },
  },
  {
    name: "an altered webhook is refused, unless the change is to nothing that is trusted",
    applies: hasWebhooks,
    async run(rig) {
      const delivery = present((await paidDeliveries(rig)).at(-1), "webhook");
      const original = await rig.message(delivery);
      let refusals = 0;
      for (const [index, byte] of delivery.body.entries()) {
        const body = Buffer.from(delivery.body);
        body[index] = byte ^ 1;
        const result = await rig.verify({ ...delivery, body });
        if ("refused" in result) refusals++;
        else {
          // Some providers sign chosen fields only.
          assert.deepEqual(result.subject, original.subject, `byte ${index} changed the subject`);
          if (result.keyIsSigned) assert.equal(result.key, original.key, `byte ${index} changed the key`);
        }
      }
      assert.ok(refusals > 0, "no change was refused");
    },
  },
  {
    name: "junk is refused, and never throws",
    applies: hasWebhooks,
    async run(rig) {
      const signed = present((await paidDeliveries(rig))[0], "webhook");
      for (const body of ["", "{}", "null", "[]", "a=b", "%", "\u0000\ud800"]) {
        const bare = rig.delivery({ body });
        for (const header of [bare.header, signed.header, () => "é=,"]) {
          assert.ok("refused" in (await rig.verify({ ...bare, header })), `${JSON.stringify(body)} was accepted`);
        }
      }
    },
  },
];
