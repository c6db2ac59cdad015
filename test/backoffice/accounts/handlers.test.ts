import { describe, expect, test } from "vitest";
import { DAY } from "../../../src/platform/time.ts";
import { NOTICE_SECRET } from "../../cli/support.ts";
import { createWorld } from "../../support/world.ts";
import { openKinds, release, run } from "./support.ts";

/** A shop with a paid checkout, whose only handlers are those of the processes that a test starts. */
async function shop() {
  const world = await createWorld({ providers: ["stripe"], reconcileDaily: false });
  await world.sql("delete from paidonce.duties where id like 'on:%'");
  const told: string[] = [];
  const handlers = (...types: string[]) => Object.fromEntries(types.map((type) => [type, () => void told.push(type)]));
  const network = (request) => {
    if (!request.url.startsWith("http://127.0.0.1:1/")) return world.send(request);
    told.push(`${new URL(request.url).pathname} ${JSON.parse(request.body).type}`);
    return Promise.resolve({ status: 200, headers: {}, body: "" });
  };
  async function start(options) {
    const payments = release(world, { network, ...options });
    await payments.start({ workers: false });
    return payments;
  }
  const pending = async () => (await world.payments.notices.list({ status: "pending" })).data.map(({ type }) => type);
  await world.checkout();
  return { world, told, handlers, start, pending };
}

const notify = (path: string, types?: string[]) => ({ url: `http://127.0.0.1:1${path}`, secret: NOTICE_SECRET, types });
const SALE = ["order.paid", "order.confirmed"];

describe("handlers", () => {
  test("a process leaves a notice to the one that handles its type, and the order's notices stay in sequence", async () => {
    const { world, told, handlers, start, pending } = await shop();
    const [first, second] = [
      await start({ on: handlers("order.paid") }),
      await start({ on: handlers("order.confirmed") }),
    ];
    await run(world, [second], 0);
    expect(told).toEqual([]);
    await run(world, [first], 0);
    expect([told, await pending()]).toEqual([["order.paid"], ["order.confirmed"]]);
    await run(world, [second, first]);
    expect([told, await pending(), await openKinds(world)]).toEqual([SALE, [], []]);
  });

  test("one that no process has any more holds up no other, and gets its notices when it is back", async () => {
    const { world, told, handlers, start } = await shop();
    const old = await start({ on: handlers(...SALE) });
    await run(world, [await start({ on: handlers("order.confirmed") })]);
    expect(told).toEqual(["order.confirmed"]);
    const summary = expect.stringContaining('`on: { "order.paid": false }`');
    expect(await world.openCases()).toMatchObject([{ kind: "setting_missing", summary }]);
    await run(world, [old], 0);
    expect([told, await openKinds(world)]).toEqual([["order.confirmed", "order.paid"], []]);
  });

  test("`false` drops one on purpose, but not while an older release still runs it", async () => {
    const { world, told, handlers, start, pending } = await shop();
    const old = await start({ on: handlers(...SALE) });
    const next = await start({ on: { ...handlers("order.confirmed"), "order.paid": false } });
    await run(world, [next, old]);
    expect(told.splice(0)).toEqual(SALE);
    await world.checkout();
    await run(world, [next]);
    expect([told, await pending(), await openKinds(world)]).toEqual([["order.confirmed"], [], []]);
  });

  test("a day in which nothing ran is not held against the process that comes up last", async () => {
    const { world, told, handlers, start } = await shop();
    const [main, office] = [await start({ on: handlers(...SALE) }), await start({ on: handlers("case.opened") })];
    world.clock.advance(DAY);
    await run(world, [office], 2);
    await run(world, [main], 0);
    expect(told).toEqual(SALE);
  });
});

describe("notify", () => {
  test("posts only the types that it names", async () => {
    const { world, told, start, pending } = await shop();
    await run(world, [await start({ notify: notify("/shop", ["order.confirmed"]) })], 0);
    expect([told, await pending()]).toEqual([["/shop order.confirmed"], []]);
    await expect(start({ notify: notify("/shop", ["order.shipped"]) })).rejects.toThrow("notify.types.0");
  });

  test("in one process, and handlers in another, each get every notice once", async () => {
    const { world, told, handlers, start } = await shop();
    await run(world, [await start({ notify: notify("/shop") }), await start({ on: handlers(...SALE) })].reverse(), 0);
    expect(told).toEqual(SALE.flatMap((type) => [type, `/shop ${type}`]));
  });

  test.each([
    ["fewer types", notify("/shop", ["order.confirmed"]), ["/shop order.confirmed"], []],
    ["a new address", notify("/new"), ["/new order.paid", "/new order.confirmed"], []],
    ["`false`", false, [], []],
    ["nothing", undefined, [], ["setting_missing", "setting_missing"]],
    ["another app's address and types", notify("/desk", ["refund.failed"]), [], ["setting_missing", "setting_missing"]],
  ])("replaced by %s", async (_name, next, posted, cases) => {
    const { world, told, start, pending } = await shop();
    await start({ notify: notify("/shop", [...SALE, "refund.failed"]) });
    await run(world, [await start({ notify: next })]);
    expect([told, await openKinds(world)]).toEqual([posted, cases]);
    expect((await pending()).includes("order.confirmed")).toBe(cases.length > 0);
  });
});
