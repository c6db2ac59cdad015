import assert from "node:assert/strict";
import { HOUR } from "../../../platform/time.ts";
import type { HandedPurchase, PurchaseSnapshot } from "../../../providers/contract/purchases.ts";
import { allPages } from "../../conformance/rig.ts";
import { present } from "../../conformance/stand-in.ts";
import { type Check, LAG_MS, NotTried, needs } from "../session.ts";
import { type EngineSetup, onEngine } from "./engine.ts";
import { awaitWebhook, requirePublic } from "./webhooks.ts";

/** A store sells only inside an app, so the purchase is one that the user has made there. `ask` gives how long they have. */
export function storeChecks(
  setup: EngineSetup,
  handed: HandedPurchase | undefined,
  ask: (what: string) => number,
): Check[] {
  let found: { purchase: PurchaseSnapshot; handed: HandedPurchase } | undefined;
  return [
    {
      name: "change list",
      applies: (adapter) => adapter.purchases?.listChanged,
      async run({ adapter, io }) {
        const window = { from: io.now() - 24 * HOUR, to: io.now() };
        const changes = await allPages(adapter.purchases?.listChanged?.(window, io));
        return `The last day's list can be read, and has ${changes.length}.`;
      },
    },
    {
      name: "purchase",
      async run(session) {
        if (!handed) throw new NotTried("Make a sandbox purchase in your app, and give --customer and --proof.");
        const purchases = present(session.adapter.purchases, "purchases");
        const subject = present(await purchases.readProof?.(handed, session.io), "way to read a proof");
        if (typeof subject === "string") assert.fail(subject);
        const query = { ...subject, known: null, thorough: true, deliveries: async () => [] };
        const seen = await session.until(LAG_MS, async () =>
          (await purchases.lookUp(query, session.io)).find(({ environment }) => environment === "test"),
        );
        const purchase = present(seen, "such sandbox purchase");
        assert.deepEqual(purchase.oddities ?? [], [], "the adapter could not interpret the answer");
        assert.equal(purchase.customerId ?? handed.customerId, handed.customerId, "it is another customer's");
        found = { purchase, handed };
        return `"${purchase.productId}" reads as ${purchase.state}, and unlocks [${purchase.entitlements.join(", ")}].`;
      },
    },
    {
      name: "access",
      async run(session) {
        const { purchase, handed } = needs(found, "purchase");
        if (purchase.state !== "active") throw new NotTried("The purchase is not active. Make a new one.");
        await onEngine(session, setup, { adapter: session.adapter }, async (payments) => {
          await payments.purchases.check({ ...handed, account: session.terms.account });
          await payments.runOnce();
          const granted = (await payments.customers.get(handed.customerId)).entitlements.map(({ name }) => name);
          const lacking = purchase.entitlements.filter((name) => !granted.includes(name));
          assert.deepEqual(lacking, [], "the engine did not grant all that was bought");
        });
        if (purchase.acknowledgeBy) {
          const query = { reference: purchase.reference, known: null, thorough: false, deliveries: async () => [] };
          const isTold = await session.until(LAG_MS, async () => {
            const [again] = (await session.adapter.purchases?.lookUp(query, session.io)) ?? [];
            return (again && !again.acknowledgeBy) || undefined;
          });
          assert.ok(isTold, "the store still waits for the purchase to be acknowledged");
        }
        return "On a throw-away database, the engine grants what was bought, and its audit passes.";
      },
    },
    {
      name: "webhook",
      async run(session) {
        requirePublic(session);
        const waitMs = ask(`Have the store send a test notification to ${session.webhookUrl}`);
        const { message } = await awaitWebhook(session, setup.callbacks, waitMs, () => true);
        return `"${message.type}" came, and verified.`;
      },
    },
  ];
}
