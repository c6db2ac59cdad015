import { expect, onTestFinished, test } from "vitest";
import { checkClock } from "../../src/cli/doctor/check.ts";
import { MINUTE } from "../../src/platform/time.ts";
import { listenOnLoopback } from "../../src/providers/simulator-kit/server.ts";
import { createWorld } from "../support/world.ts";
import { installation, NOTICE_SECRET } from "./support.ts";

async function shop(more?: object) {
  const world = await createWorld({ providers: ["stripe"] });
  // A service has no handlers, and the world's would come before its `notify`.
  if (more && "notify" in more) await world.sql("delete from paidonce.duties where id like 'on:%'");
  return { world, cli: installation([world.simulator], world.database, more) };
}

test("sweep --all finds a payment, and leaves the notices that a hanging shop won't take", async () => {
  let offered = 0;
  const { url, close } = await listenOnLoopback(() => offered++);
  onTestFinished(close);
  const { world, cli } = await shop({ notify: { url, secret: NOTICE_SECRET } });
  world.dropWebhooks();
  const { order } = await world.checkout();

  expect(await cli.run("sweep", "--all")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("not delivered yet"),
  });
  expect(offered).toBe(1);
  expect((await world.get(order)).status).toBe("confirmed");
  const { data } = await world.payments.notices.list({ status: "pending", orderId: order.id });
  expect(data.map(({ type }) => type).sort()).toEqual(["order.confirmed", "order.paid"]);
});

test("reconcile reports in a dry run, repairs up to the end of --to, and fails with its provider", async () => {
  const types: string[] = [];
  const { url, close } = await listenOnLoopback((request, response) => {
    request.on("data", (body) => types.push(JSON.parse(body).type)).on("end", () => response.end());
  });
  onTestFinished(close);
  const { world, cli } = await shop({ notify: { url, secret: NOTICE_SECRET } });
  world.dropWebhooks();
  const { order } = await world.checkout();
  const day = new Date(world.simulator.books()[0].paidAt).toISOString().slice(0, 10);

  expect(await cli.json("reconcile", "--dry-run")).toMatchObject([{ counts: { needsRepair: 1, repaired: 0 } }]);
  const { stdout, stderr } = await cli.run("reconcile", "--from", day, "--to", day, "--account", "stripe");
  expect(stderr).toContain("stripe: so far 0 matched, 1 repaired");
  expect(stdout).toMatch(new RegExp(`repaired +payment +pi_\\w+ +${order.id}`));
  expect(types).toEqual(["order.paid", "order.confirmed"]);

  world.simulator.faults.api = () => "unauthorized";
  expect(await cli.run("reconcile")).toMatchObject({ code: 1, stderr: expect.stringContaining("not fully compared") });
});

test("timeline finds an order by id, key or reference, and prints no one's terminal escapes", async () => {
  const { world, cli } = await shop();
  const reference = "\u001b]0;title\u0007\u009b2J\u202e\nINV-7";
  const order = await world.paidOrder({ key: "basket-7", reference });
  await Promise.all([world.order({ reference: "twice" }), world.order({ reference: "twice" })]);
  const [byId, byKey, byReference, several, none] = await Promise.all(
    [order.id, "basket-7", reference, "twice", "\u001b[2J"].map((name) => cli.run("timeline", name)),
  );

  expect(byId.stdout).toMatch(/is confirmed[\s\S]*delivery[\s\S]*ledger[\s\S]*notice/);
  expect(byId.stdout).toContain(String.raw`(\u001b]0;title\u0007\u009b2J\u202e\u000aINV-7)`);
  expect([byKey, byReference]).toEqual([byId, byId]);
  expect(several).toMatchObject({ code: 1, stderr: expect.stringContaining("Several orders") });
  expect(none.stderr).toBe('error: No order has the id, key or reference "\\u001b[2J". Check it.\n');
});

test("replay is harmless, cases are listed and resolved, and audit names a damaged row", async () => {
  const { world, cli } = await shop();
  const { order } = await world.checkout({}, { amountMinor: 4000 });
  await world.settle();
  const [first, second] = (await world.payments.events.list()).data;
  await world.sql("update paidonce.events set status = 'failed' where id = $1", [second.id]);
  expect(await cli.json("replay", "--failed")).toEqual({ replayed: 1, failed: 0, waiting: 0 });
  const [replayed, [open]] = await Promise.all([cli.json("replay", first.id), cli.json("cases")]);
  expect(replayed).toMatchObject({ id: first.id, orderId: order.id });
  expect((await world.get(order)).payments).toHaveLength(1);

  expect(open).toMatchObject({ kind: "short_payment", orderId: order.id });
  const resolved = await cli.json("cases", "resolve", open.id, "refund", "--by", "night shift");
  expect(resolved.actions).toContainEqual(expect.objectContaining({ actor: "night shift", action: "refund" }));
  expect(world.simulator.books()[0].refunds).toMatchObject([{ amountMinor: 4000 }]);

  expect(await cli.json("audit")).toMatchObject({ ok: true });
  await world.sql("update paidonce.orders set paid_minor = paid_minor + 1");
  expect(await cli.run("audit")).toMatchObject({ code: 1, stdout: expect.stringContaining(order.id) });
  await world.sql("update paidonce.orders set paid_minor = paid_minor - 1");
});

test("doctor gives the webhook addresses, warns of an experimental adapter, and fails on refused keys", async () => {
  const world = await createWorld({ providers: ["stripe", "ikhokha"] });
  const cli = installation(Object.values(world.simulators), world.database);
  const { checks, webhooks } = await cli.json("doctor");
  expect(checks.map(({ status, name }) => `${status} ${name}`)).toEqual(
    expect.arrayContaining([
      "ok database",
      "ok durability",
      "ok migrations",
      "ok clock",
      "ok account stripe",
      "warn account ikhokha",
    ]),
  );
  const events = world.accounts.stripe.webhookEvents;
  expect(webhooks).toContainEqual({ account: "stripe", url: "http://127.0.0.1:8400/webhooks/stripe", events });

  world.simulator.faults.api = () => "unauthorized";
  const { code, stdout } = await cli.run("doctor");
  expect(code).toBe(1);
  expect(stdout).toMatch(/fail +account stripe +stripe, test mode: the credentials are refused/);
  for (const secret of world.accounts.stripe.secrets) expect(stdout).not.toContain(secret);
  const now = Date.now();
  expect([-10, 1].map((minutes) => checkClock("it", now + minutes * MINUTE, now).status)).toEqual(["fail", "warn"]);
});

test("reconcile finds a payout, and payouts shows it by the provider's reference", async () => {
  const { world, cli } = await shop();
  const order = await world.paidOrder();
  expect((await cli.run("payouts")).stdout).toBe("No payouts were found.\n");
  const reference = world.simulator.payOut({ shortMinor: 123 });
  expect((await cli.run("reconcile")).stdout).toContain("1 payout read, 1 new");

  expect(await cli.json("payouts", "--order", order.id)).toMatchObject([{ providerReference: reference }]);
  const { stdout } = await cli.run("payouts", "show", reference);
  expect(stdout).toMatch(/in_transit +-1.23 USD unexplained/);
  expect(stdout).toMatch(new RegExp(`payment +100.00 USD +fee [\\d.]+ USD +${order.id}`));
  expect(await cli.run("payouts", "show", "po_none")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("po_none"),
  });
});
