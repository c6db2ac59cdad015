import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { MINUTE } from "../../../src/platform/time.ts";
import { listenOnLoopback } from "../../../src/providers/simulator-kit/server.ts";
import { createMailWorld, HOSTILE } from "./support.ts";

test("cases reach the operators at once, a storm as one message, and the log's errors only without alerts", async () => {
  const posts: string[] = [];
  const chat = await listenOnLoopback(async (request, response) => {
    posts.push(JSON.parse(await text(request)).text);
    response.end();
  });
  onTestFinished(chat.close);
  const errors: string[] = [];
  const { world, inbox, take } = await createMailWorld({
    alerts: { email: ["ops@shop.example"], webhookUrl: chat.url },
    confirm: () => ({ refuse: HOSTILE }),
    logger: { debug() {}, info() {}, warn() {}, error: (_fields, message) => void errors.push(message) },
  });
  const refusedOrder = () => world.paidOrder({ customer: null });

  const order = await refusedOrder();
  expect(inbox[0]).toMatchObject({ recipients: ["ops@shop.example"], text: expect.stringContaining(order.id) });
  expect(inbox[0].html).toContain("&lt;img");
  expect(posts[0]).toContain("&lt;!channel&gt;");
  expect(posts[0]).not.toMatch(/<|@everyone|\nBcc/);
  expect(posts[0].match(/`+/g)).toEqual(["```", "```"]);
  for (let more = 0; more < 3; more++) await refusedOrder();
  expect(take()).toEqual(["1 new payment case needs a person"]);
  await world.pass(MINUTE);
  expect(take()).toEqual(["3 new payment cases need a person"]);
  expect(posts).toEqual([expect.any(String), expect.stringContaining("and 2 more like it")]);
  expect(errors).toEqual([]);

  const unalerted = world.open({ alerts: false });
  await unalerted.payments.record(
    order.id,
    { method: "bank_transfer", amountMinor: 1, reference: "again" },
    { actor: "desk" },
  );
  await world.pass(MINUTE);
  expect([errors.length, inbox.length, posts.length]).toEqual([1, 0, 2]);
  await expect(world.open({ email: undefined }).start()).rejects.toThrow("alerts.email: needs `email`");
});
