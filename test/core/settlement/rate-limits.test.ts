import { describe, expect, test } from "vitest";
import { testClock } from "../../../src/kit/testing/clock.ts";
import { MINUTE, SECOND } from "../../../src/platform/time.ts";
import { BOTH, hurried, SHIPPED } from "../../support/money.ts";
import { adapterFor, createWorld } from "../../support/world.ts";

describe.each(BOTH)("rate limits on %s", (provider) => {
  /** Two processes with a backlog of due look-ups, on a clock that stands still. `calls` is what both have sent. */
  async function twoProcesses(requestsPerSecond: number, backlog: number) {
    const world = await createWorld({ providers: [provider], reconcileDaily: false });
    world.dropWebhooks();
    const checkouts = await Promise.all(Array.from({ length: backlog }, () => world.checkout()));
    const clock = testClock({ start: world.clock.now() + 2 * MINUTE, frozen: true });
    const calls: { at: number; method: string }[] = [];
    const answers: { status: number; headers: Record<string, string>; body: string }[] = [];
    const open = async () => {
      const engine = world.open({
        clock,
        databaseClock: clock,
        accounts: { [provider]: await adapterFor(world.simulator, { requestsPerSecond }) },
        async network(request) {
          calls.push({ at: clock.now(), method: request.method });
          return answers.shift() ?? world.send(request);
        },
      });
      await engine.start({ workers: false });
      return engine;
    };
    const engines = [await open(), await open()];
    const expectAllPaid = async () => {
      for (const { order } of checkouts) expect((await world.get(order)).status).toBe("confirmed");
    };
    return { world, clock, calls, answers, engines, checkouts, expectAllPaid };
  }

  test("two processes together keep within the account's limit", async () => {
    const { clock, calls, engines, checkouts, expectAllPaid } = await twoProcesses(4, 10);
    const startedAt = clock.now();
    const looks = checkouts.map(({ order }, index) => engines[index % 2].orders.refresh(order.id));
    await hurried(clock, Promise.all(looks), 50);
    await expectAllPaid();
    expect(calls.length).toBeGreaterThanOrEqual(10);
    for (const [index, { at }] of calls.entries()) expect(at - startedAt).toBeGreaterThanOrEqual(index * 250);
  });

  test("one process's Retry-After quiets the other too, and the work is done afterwards", async () => {
    const { world, clock, calls, answers, engines, checkouts, expectAllPaid } = await twoProcesses(10, 3);
    const quietUntil = clock.now() + 30 * SECOND;
    answers.push({ status: 429, headers: { "retry-after": "30" }, body: "{}" });
    await engines[0].orders.refresh(checkouts[0].order.id);
    const order = await world.order();
    await expect(engines[1].attempts.create(order.id)).rejects.toMatchObject({ code: "provider_unavailable" });
    expect(calls).toHaveLength(1);

    await hurried(clock, engines[1].sweep(), 500);
    await expectAllPaid();
    expect(Math.min(...calls.slice(1).map(({ at }) => at))).toBeGreaterThanOrEqual(quietUntil);
  });

  test("a turn that was booked before a Retry-After waits it out", async () => {
    const { world, clock, calls, answers, engines } = await twoProcesses(1, 0);
    const bookedUntil = async () => (await world.sql("select free_at_ms from paidonce.rate_limits"))[0].free_at_ms;
    const buy = async (index: number) => engines[index].attempts.create((await world.order()).id).catch(() => {});
    await buy(0);
    const buying = [];
    for (const index of [0, 1]) {
      const before = await bookedUntil();
      buying.push(buy(index));
      await expect.poll(bookedUntil).toBeGreaterThan(before);
    }
    answers.push({ status: 429, headers: { "retry-after": "30" }, body: "{}" });
    clock.advance(1100);
    await buying[0];
    clock.advance(1100);
    await buying[1];
    expect(calls).toHaveLength(2);
  });

  test("a Retry-After in epoch milliseconds is a time, and not a delay", async () => {
    const { clock, calls, answers, engines, checkouts, expectAllPaid } = await twoProcesses(10, 1);
    const quietUntil = Math.round(clock.now()) + 30 * SECOND;
    answers.push({ status: 429, headers: { "retry-after": String(quietUntil) }, body: "{}" });
    await engines[0].orders.refresh(checkouts[0].order.id);
    await hurried(clock, engines[1].sweep(), 500);
    await expectAllPaid();
    expect(calls[1].at).toBeGreaterThanOrEqual(quietUntil);
  });

  test("a waiting buyer takes the next turn, ahead of another process's backlog", async () => {
    const { world, clock, calls, engines, expectAllPaid } = await twoProcesses(1, 5);
    const bookedUntil = async () => (await world.sql("select free_at_ms from paidonce.rate_limits"))[0].free_at_ms;
    const sweeping = engines[0].sweep();
    await expect.poll(() => calls.length).toBe(1);
    const before = await bookedUntil();
    const buying = engines[1].attempts.create((await world.order()).id);
    await expect.poll(bookedUntil).toBeGreaterThan(before);
    clock.advance(1100);
    await buying;
    expect(calls.map(({ method }) => method)).toEqual(["GET", "POST"]);
    await hurried(clock, sweeping, 250);
    await expectAllPaid();
  });
});

test("while one provider hangs with a backlog, another's payments go through", async () => {
  const world = await createWorld({ providers: ["paystack", "stripe"], reconcileDaily: false, live: true });
  const { paystack, stripe } = world.simulators;
  const stuck = await Promise.all(Array.from({ length: 15 }, () => world.order()));
  const attempts = await Promise.all(stuck.map((order) => world.attempt(order)));
  let held = 0;
  let answer = () => {};
  const hanging = new Promise<undefined>((resolve) => {
    answer = () => resolve(undefined);
  });
  paystack.faults.api = () => {
    held++;
    return hanging;
  };
  for (const { id } of attempts) paystack.pay(id);
  await expect.poll(() => held).toBeGreaterThan(0);

  const order = await world.order({ currency: stripe.currency });
  stripe.pay((await world.attempt(order, { account: "stripe" })).id);
  await expect.poll(() => world.heardOf(order)).toEqual(SHIPPED);
  expect(stuck.flatMap(world.heardOf)).toEqual([]);
  // No call had to time out to make room.
  expect(world.logged.filter((line) => line.includes("could not be reached"))).toEqual([]);
  answer();
  await expect.poll(() => stuck.flatMap(world.heardOf)).toHaveLength(30);
});
