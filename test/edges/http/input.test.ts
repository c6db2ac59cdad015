import { expect, test } from "vitest";
import { ROUTES } from "../../../src/edges/calls/library.ts";
import { createShop, expectProblem, key, ORDER } from "./support.ts";

const withField = (json: string) => `{"amountMinor":1,"currency":"USD",${json}}`;
const nested = (depth: number) => `${"[".repeat(depth)}${"]".repeat(depth)}`;

const BODIES: [body: unknown, fields: unknown[]][] = [
  ["{", []],
  ["[]", []],
  ["null", []],
  ["amountMinor=1&currency=USD", []],
  [Buffer.from(withField('"reference":"\xff"'), "latin1"), []],
  ["", ["amountMinor", "currency"]],
  ...[49.99, "4999", -1, 1e12, null].map((amountMinor) => [{ ...ORDER, amountMinor }, ["amountMinor"]] as never),
  ['{"amountMinor":1e999,"currency":"USD"}', ["amountMinor"]],
  [withField('"metadata":{"id":12345678901234567890}'), ["metadata.id"]],
  [{ ...ORDER, currency: "XXQ" }, ["currency"]],
  [{ ...ORDER, amount: 1, customer: { mail: "a" } }, expect.arrayContaining(["customer.mail", "amount"])],
  [{ ...ORDER, reference: "a\0b" }, ["reference"]],
  [{ ...ORDER, description: "\ud800" }, ["description"]],
  [{ ...ORDER, metadata: { "\0": 1 } }, ["metadata"]],
  [{ ...ORDER, metadata: { note: "x".repeat(17_000) } }, ["metadata"]],
  [{ ...ORDER, returnUrl: "javascript:alert(1)" }, ["returnUrl"]],
  [{ ...ORDER, expiresAt: "tomorrow" }, ["expiresAt"]],
  [withField('"__proto__":{"polluted":true}'), ["__proto__"]],
  [withField('"metadata":{"a":{"__proto__":{"polluted":true}}}'), ["metadata.a.__proto__"]],
  [withField(`"metadata":{"a":${nested(9)}}`), ["metadata"]],
  [withField(`"metadata":${nested(400_000)}`), [expect.stringMatching(/^metadata(\.0){32}$/)]],
  [withField(`"lines":[${"0,".repeat(400_000)}0]`), ["lines"]],
];

test("a bad body is a 400 that names its fields, and stores nothing", async () => {
  const { world, api } = await createShop();
  for (const [body, fields] of BODIES)
    expectProblem(await api("POST /v1/orders", body, key("k")), 400, "invalid_request", fields as string[]);
  expect(await world.sql("select from paidonce.orders")).toEqual([]);
  expect({}).not.toHaveProperty("polluted");
  expect((await api("POST /v1/orders", '{"a":"4242 4242" x}', key("k"))).text).not.toContain("4242");
  expect((await api("POST /v1/orders", withField(`"${"x".repeat(500_000)}":1`), key("k"))).text.length).toBeLessThan(
    1000,
  );
  expect((await api("POST /v1/orders", `\ufeff${JSON.stringify(ORDER)}\r\n`, key("k"))).status).toBe(200);
  expect(world.logged).toEqual([]);
});

test("bad queries, headers and ids are the caller's fault on every route", async () => {
  const { world, api } = await createShop();
  for (const query of [
    "limit=0",
    "limit=201",
    "limit=1e999",
    "cursor=x",
    "key=%00",
    "status=odd",
    "typo=1",
    "key=a&key=b",
    "__proto__=1",
  ])
    expectProblem(await api(`GET /v1/orders?${query}`), 400, "invalid_request", [query.split("=")[0]]);
  expectProblem(await api("POST /v1/reconciliations?dryRun=true"), 400, "invalid_request", ["dryRun"]);
  expectProblem(await api("POST /v1/orders", ORDER, key("k".repeat(256))), 400, "invalid_request", ["Idempotency-Key"]);
  expectProblem(await api("POST /v1/pause", {}, { "paidonce-actor": "a".repeat(201) }), 400, "invalid_request", [
    "Paidonce-Actor",
  ]);

  for (const { method, path } of ROUTES.filter((route) => route.path.includes(":"))) {
    for (const id of ["%00", "%ED%A0%80", "%", "9".repeat(40), "x".repeat(300), "__proto__"]) {
      const { status } = await api(`${method} ${path.replace(/:\w+/g, id)}`, undefined, key("k"));
      // Any well-formed id names a customer.
      const needsNoRecord = /^\/v1\/customers\/:id(\/account-token|\/can\/:entitlement|\/links)?$/.test(path);
      expect(needsNoRecord ? [200, 404] : [400, 404], `${method} ${path} ${id}`).toContain(status);
    }
  }
  expect(world.logged).toEqual([]);
});
