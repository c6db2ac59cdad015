import { expect, test } from "vitest";
import { EVERY_SCOPE } from "../../../src/core/settings/api-keys.ts";
import { API_KEY } from "../../support/world.ts";
import { createShop, expectProblem } from "./support.ts";

const apiKeys = [
  API_KEY,
  ...EVERY_SCOPE.map((scope) => ({ name: `${scope} desk`, key: `${scope}-key`, may: [scope] })),
];
const as = (scope: string) => ({ authorization: `Bearer ${scope}-key` });

test("each route takes only the scope that the OpenAPI document gives it, and a read key only reads", async () => {
  const { api } = await createShop({ apiKeys });
  const { paths } = (await api("GET /openapi.json")).body;
  const allowed = Object.fromEntries(EVERY_SCOPE.map((scope) => [scope, []]));
  for (const path of Object.keys(paths).filter((each) => /^\/(v1|metrics)/.test(each))) {
    for (const method of Object.keys(paths[path])) {
      const address = `${method.toUpperCase()} ${path.replace(/{\w+}/g, "x")}`;
      // The unknown parameter stops a call that is allowed before it does anything.
      const replies = await Promise.all(EVERY_SCOPE.map((scope) => api(`${address}?no=1`, undefined, as(scope))));
      const passed = EVERY_SCOPE.filter((_, index) => replies[index].status !== 403);
      expect([{ apiKey: passed }], address).toEqual(paths[path][method].security);
      allowed[passed[0]].push(address);
    }
  }
  expect(allowed.metrics).toEqual(["GET /metrics"]);
  expect(allowed.refund).toEqual(["POST /v1/orders/x/refunds", "POST /v1/refunds"]);
  expect(allowed.read.filter((address) => !address.startsWith("GET "))).toEqual(["POST /v1/memberships/x/preview"]);
  const refused = await api("POST /v1/orders/x/payments", {}, as("sell"));
  expectProblem(refused, 403, "forbidden");
  expect(refused.body.detail).toContain('"manage", which the key "sell desk" lacks');
});

test("a key that may not sell is given no pay link", async () => {
  const { world, api } = await createShop({ apiKeys });
  const { order } = await world.checkout();
  await world.settle();
  const token = order.payUrl.split("/").at(-1);
  const [event] = (await world.payments.events.list()).data;
  for (const path of ["orders", `orders/${order.id}`, `search?q=${order.id}`, `events/${event.id}`, "notices"]) {
    const reply = await api(`GET /v1/${path}`, undefined, as(path.startsWith("events") ? "manage" : "read"));
    expect(reply.status).toBe(200);
    expect(reply.text).not.toContain(token);
  }
  const { payUrl } = (await api(`GET /v1/orders/${order.id}`, undefined, as("read"))).body;
  expect([payUrl, (await fetch(payUrl)).status]).toEqual([`${world.url}/pay/withheld`, 404]);
  expect((await api(`POST /v1/orders/${order.id}/refresh`, {}, as("sell"))).body.payUrl).toBe(order.payUrl);
});

test.each([
  [as("manage"), /^manage desk$/],
  [{ ...as("manage"), "paidonce-actor": "driver" }, /^driver$/],
  [{}, /^API key [0-9a-f]{4}$/],
])("cash that is recorded with %j is booked under a name", async (headers, name) => {
  const { world, api } = await createShop({ apiKeys });
  const { id, amountMinor } = await world.order();
  await api(`POST /v1/orders/${id}/payments`, { method: "cash_on_delivery", amountMinor, reference: "bag" }, headers);
  const lines = (await world.payments.orders.timeline(id)).filter(({ kind }) => kind === "ledger");
  expect(lines[0].actor).toMatch(name);
});

test("a wrong entry is refused by name, without showing its key", async () => {
  const { world } = await createShop();
  const entry = { name: "a", key: "s3cret", may: ["read"] };
  for (const [keys, message] of [
    [[{ ...entry, may: ["metric"] }], 'did you mean "metrics"'],
    [[{ ...entry, may: undefined }], "apiKeys.0.may: is required"],
    [[{ ...entry, name: "s3cret" }], "apiKeys.0.name"],
    [["s3cret", entry], "apiKeys.1: has the key of an earlier entry"],
  ] as const) {
    expect(() => world.open({ apiKeys: keys as never })).toThrow(message);
    expect(() => world.open({ apiKeys: keys as never })).not.toThrow("s3cret");
  }
});
