import { expect, test } from "vitest";
import { z } from "zod";
import { ROUTES } from "../../../src/edges/calls/library.ts";
import type { StripeSimulator } from "../../../src/providers/gateways/stripe/simulator/index.ts";
import { INVOICES } from "../../billing/invoices/support.ts";
import { API_KEY } from "../../support/world.ts";
import { client, createShop, expectProblem, key, ORDER, read, serve } from "./support.ts";

test("one key gives one order, also in a race across two engines, and a changed request says what differs", async () => {
  const { world, api } = await createShop();
  const other = client(await serve(world.open().listener));
  const replies = await Promise.all(
    Array.from({ length: 30 }, (_, index) => (index % 2 ? api : other)("POST /v1/orders", ORDER, key("tap"))),
  );
  expect(new Set(replies.map(({ status, body }) => `${status} ${body.id}`))).toEqual(
    new Set([`200 ${replies[0].body.id}`]),
  );
  expect(await world.sql("select key from paidonce.orders")).toEqual([{ key: "tap" }]);

  for (const [change, named] of [
    [{ amountMinor: 1 }, "amountMinor"],
    [{ currency: "EUR" }, "currency"],
    [{ customer: { id: "other" } }, "customer"],
  ] as const) {
    const reply = await api("POST /v1/orders", { ...ORDER, ...change }, key("tap"));
    expectProblem(reply, 409, "key_reused");
    expect(reply.body.detail).toContain(named);
  }
  expectProblem(await api("POST /v1/orders", ORDER), 400, "invalid_request", ["Idempotency-Key"]);
  expectProblem(await api("POST /v1/orders", { ...ORDER, key: "a" }, key("b")), 400, "invalid_request", ["key"]);

  const accented = await world.order({ ...ORDER, key: "café", customer: null });
  expect((await api("POST /v1/orders", ORDER, key(Buffer.from("café").toString("latin1")))).body.id).toBe(accented.id);
});

test("lists page by cursor, and orders are found by key and reference", async () => {
  const { api } = await createShop();
  for (const name of ["a", "b", "c"]) await api("POST /v1/orders", { ...ORDER, reference: `ref ${name}` }, key(name));
  const keys = async (query: string) => (await api(`GET /v1/orders?${query}`)).body.data.map((order) => order.key);
  const { next } = (await api("GET /v1/orders?limit=2")).body;
  expect(await keys("limit=2")).toEqual(["c", "b"]);
  expect((await api(`GET /v1/orders?cursor=${next}`)).body).toMatchObject({ data: [{ key: "a" }], next: null });
  expect(await keys("key=b")).toEqual(["b"]);
  expect(await keys("reference=ref%20c")).toEqual(["c"]);
});

test("every route does its work, and answers as the OpenAPI document says", async () => {
  const { world, api } = await createShop({
    providers: ["stripe", "klarna", "ikhokha"],
    invoices: INVOICES,
    email: { from: "shop@example.com", send() {} },
    banks: { main: { currency: "ZAR" } },
  });
  const document = (await read(await fetch(`${world.url}/openapi.json`))).body;
  const $defs = JSON.parse(JSON.stringify(document.components.schemas).replaceAll("components/schemas", "$defs"));
  const untried = new Set(ROUTES.map(({ name }) => name));
  async function ok(address: string, body?: object, headers?: Record<string, string>) {
    const reply = await api(address, body, headers);
    expect(reply.status, `${address} ${reply.text}`).toBe(200);
    const [method, path] = address.split(/[ ?]/);
    const template = Object.keys(document.paths).find((each) =>
      new RegExp(`^${each.replace(/{\w+}/g, "[^/]+")}$`).test(path),
    );
    const { operationId, responses } = document.paths[template][method.toLowerCase()];
    const name = responses[200].content["application/json"].schema.$ref.split("/").at(-1);
    expect(z.fromJSONSchema({ ...$defs[name], $defs }).parse(reply.body)).toEqual(reply.body);
    untried.delete(operationId);
    return reply.body;
  }
  const customer = { id: "a/b", email: "buyer@example.com" };
  const newOrder = async (name: string, more = {}) =>
    (await ok("POST /v1/orders", { ...ORDER, customer, ...more }, key(name))).id;

  const paid = await newOrder("paid");
  const attempt = await ok(`POST /v1/orders/${paid}/attempts`, { account: "stripe" });
  expect(attempt.url).toContain(`${world.url}/pay/`);
  world.simulator.pay(attempt.id);
  expect(await ok(`POST /v1/orders/${paid}/refresh`)).toMatchObject({ paidMinor: 4999 });
  await world.settle();
  const paymentId = (await ok(`GET /v1/orders/${paid}`)).payments[0].id;
  expect(await ok(`GET /v1/payments/${paymentId}`)).toMatchObject({
    providerReference: world.simulator.books()[0].reference,
  });
  expect((await api(`POST /v1/orders/${paid}/cancel`)).status).toBe(409);

  const refund = { paymentId, amountMinor: 1000 };
  expectProblem(await api("POST /v1/refunds", { paymentId }), 400, "invalid_request", [
    "Idempotency-Key",
    "amountMinor",
  ]);
  const refunds = await Promise.all([1, 2, 3, 4].map(() => ok("POST /v1/refunds", refund, key("r"))));
  await world.settle();
  expect(new Set(refunds.map(({ id }) => id)).size).toBe(1);
  expect(await ok(`GET /v1/refunds/${refunds[0].id}`)).toMatchObject({ status: "succeeded", amountMinor: 1000 });
  expect(world.simulator.books()[0].refunds).toHaveLength(1);
  expectProblem(
    await api("POST /v1/refunds", { paymentId, amountMinor: 4000 }, key("s")),
    409,
    "refund_exceeds_balance",
  );

  const byOrder = `POST /v1/orders/${paid}/refunds`;
  expectProblem(await api(byOrder, {}, key("t")), 400, "invalid_request", ["amountMinor"]);
  expect((await ok(byOrder, { amountMinor: 1000 }, key("r"))).data).toMatchObject([{ id: refunds[0].id }]);

  const [creditNote, invoice] = (await ok(`GET /v1/invoices?orderId=${paid}`)).data;
  expect(await ok(`GET /v1/invoices/${creditNote.credits.id}`)).toEqual(invoice);

  const onTerms = await newOrder("terms");
  expectProblem(await api(`POST /v1/orders/${onTerms}/confirm`), 409, "order_not_covered");
  expect(
    await ok(`POST /v1/orders/${onTerms}/confirm`, { terms: "net 30" }, { "paidonce-actor": "accounts desk" }),
  ).toMatchObject({ status: "confirmed" });
  expect((await ok(`GET /v1/orders/${onTerms}/timeline`)).data).toContainEqual(
    expect.objectContaining({ actor: "accounts desk" }),
  );
  const bank = await ok(`POST /v1/orders/${onTerms}/payments`, {
    method: "bank_transfer",
    amountMinor: 4999,
    reference: "slip",
  });
  expect((await ok(`POST /v1/payments/${bank.id}/reverse`, { reason: "typo" })).reversedAt).not.toBeNull();
  const short = await ok(`GET /v1/orders/${await newOrder("short")}`);
  const transfer = { method: "bank_transfer", amountMinor: short.amountMinor - 1, reference: "short by one" };
  await ok(`POST /v1/orders/${short.id}/payments`, transfer);
  expect((await ok(`POST /v1/orders/${short.id}/write-off`, { amountMinor: 1, reason: "Bank" })).covered).toBe(true);
  const amended = await ok(`POST /v1/orders/${await newOrder("more")}/amendments`, { amountMinor: 7 }, key("v2"));
  expect((await ok("POST /v1/customers/a%2Fb/links")).url).toContain("/pay/member/");
  for (const about of [`orders/${paid}`, "customers/a%2Fb"])
    expect(await ok(`POST /v1/${about}/notes`, { text: "Rang" })).toMatchObject({ text: "left a note: Rang" });
  expect(await ok("POST /v1/notices/resend")).toEqual({ resent: 0 });
  expect(await ok(`POST /v1/orders/${paid}/mail`, { message: "receipt" }, key("again"))).toMatchObject({
    type: "email.receipt",
  });
  expect(amended).toMatchObject({ amountMinor: 7, amendments: [{ amountMinor: 7 }] });
  expect(await ok(`POST /v1/orders/${await newOrder("gone")}/cancel`)).toMatchObject({ status: "cancelled" });

  const reserved = await newOrder("reserved", { currency: world.simulators.klarna.currency });
  world.simulators.klarna.pay((await ok(`POST /v1/orders/${reserved}/attempts`, { account: "klarna" })).id);
  expect((await ok("POST /v1/sweep", { all: true })).worked).toBeGreaterThan(0);
  expect(
    await ok(`POST /v1/orders/${reserved}/captures`, { amountMinor: 999, final: false }, key("invoice")),
  ).toMatchObject({ amountMinor: 999 });
  await ok(`POST /v1/orders/${reserved}/release`);
  expect(world.simulators.klarna.reservation((await world.get({ id: reserved })).attempts[0].id)).toMatchObject({
    capturedMinor: 999,
    remainingMinor: 0,
  });

  world.simulator.pay(
    (await ok("POST /v1/customers/a%2Fb/cards", { account: "stripe", currency: "USD" }, key("card"))).id,
  );
  await world.settle();
  expect(await ok("POST /v1/customers/a%2Fb", { name: "A & B" })).toMatchObject({ name: "A & B", taxId: null });
  expect(await ok("GET /v1/customers/a%2Fb/can/club")).toEqual({ allowed: false });
  const [card] = (await ok("GET /v1/customers/a%2Fb")).cards;
  const charged = await newOrder("charged");
  expect(await ok(`POST /v1/orders/${charged}/attempts`, { cardId: card.id }, key("night"))).toMatchObject({
    status: "succeeded",
  });
  const plan = { ...ORDER, customerId: "a/b", cardId: card.id, interval: "month", entitlement: "club" };
  const membership = `/v1/memberships/${(await ok("POST /v1/memberships", plan, key("club"))).id}`;
  await world.settle();
  expect((await ok("GET /v1/memberships?key=club")).data).toEqual([await ok(`GET ${membership}`)]);
  expect(await ok(`POST ${membership}/pause`)).toMatchObject({ status: "paused" });
  expect(await ok(`POST ${membership}/resume`)).toMatchObject({ status: "active" });
  const seats = { quantity: 2, when: "now" };
  const { quote } = await ok(`POST ${membership}/preview`, seats);
  expect(await ok(`POST ${membership}/change`, { ...seats, quote }, key("seats"))).toMatchObject({ quantity: 2 });
  expect(await ok(`POST ${membership}/price`, { amountMinor: 100 })).toMatchObject({ amountMinor: 100 });
  expect(await ok(`POST ${membership}/card`, { cardId: null })).toMatchObject({ cardId: null });
  expect((await ok(`POST ${membership}/cancel`, { when: "now" })).endReason).not.toBeNull();
  expect(await ok(`DELETE /v1/customers/a%2Fb/cards/${card.id}`)).toMatchObject({ id: "a/b", cards: [] });

  const { token } = await ok("POST /v1/customers/a%2Fb/account-token");
  const proof = (world.simulator as StripeSimulator).billing.buy({ customerId: token });
  const { data: checked } = await ok("POST /v1/purchases/check", { account: "stripe", customerId: "a/b", proof });
  expect((await ok("GET /v1/purchases")).data).toEqual([await ok(`GET /v1/purchases/${checked[0].id}`)]);
  expect(await ok(`POST /v1/purchases/${checked[0].id}/assign`, { customerId: "a/b" })).toMatchObject({ active: true });

  world.simulator.dispute(world.simulator.books()[0].reference, 500);
  await world.settle();
  const [dispute] = (await ok("GET /v1/cases?status=open&kind=dispute_open")).data;
  expect(await ok(`GET /v1/cases/${dispute.id}`)).toMatchObject({ orderId: paid, status: "open" });
  expect((await ok(`GET /v1/cases/${dispute.id}/remedies`)).data[0]).toMatchObject({ remedy: "recheck" });
  expect((await ok(`POST /v1/cases/${dispute.id}/assign`, { to: "desk" })).assignee).toBe("desk");
  expect((await ok(`POST /v1/cases/${dispute.id}/snooze`, { until: null })).snoozedUntil).toBeNull();
  expect((await ok("POST /v1/cases/resolve", { kind: "dispute_open", remedy: "recheck" })).cases).toMatchObject([
    { id: dispute.id, outcome: "open" },
  ]);
  expect(await ok(`POST /v1/cases/${dispute.id}/resolve`, { remedy: "dismiss", note: "seen" })).toMatchObject({
    status: "resolved",
  });
  expect((await ok("GET /v1/orders?key=paid")).data[0].disputes).toHaveLength(1);

  const [event] = (await ok("GET /v1/events?status=ok")).data;
  expect(JSON.parse((await ok(`GET /v1/events/${event.id}`)).body).type).toBe(event.type);
  expect(await ok(`POST /v1/events/${event.id}/replay`, {}, { "paidonce-actor": "desk" })).toMatchObject({
    id: event.id,
  });
  expect((await ok(`GET /v1/actions?subjectId=${event.id}`)).data).toMatchObject([{ actor: "desk" }]);
  expect((await ok("GET /v1/search?q=paid")).orders).toMatchObject([{ id: paid }]);
  expect((await ok("GET /v1/refunds?status=succeeded")).data).toMatchObject([{ id: refunds[0].id }]);
  expect((await ok("GET /v1/customers")).data).toMatchObject([{ id: "a/b" }]);
  expect(await ok("POST /v1/events/replay")).toEqual({ replayed: 0, failed: 0, waiting: 0 });
  const [notice] = (await ok("GET /v1/notices")).data;
  expect(await ok(`POST /v1/notices/${notice.id}/resend`)).toMatchObject({ id: notice.id });
  expect((await ok("GET /v1/accounts")).data.map(({ name }) => name)).toEqual(["stripe", "klarna", "ikhokha"]);

  await ok("POST /v1/pause");
  expect(await ok("GET /v1/pause")).toEqual({ paused: true });
  expectProblem(await api("POST /v1/resume"), 409, "transition_refused");
  const { data: runs } = await ok("POST /v1/reconciliations");
  expect((await ok("GET /v1/reconciliations")).data).toEqual(expect.arrayContaining(runs));
  await ok("POST /v1/resume");
  world.simulator.payElsewhere({ amountMinor: 900, currency: "USD" });
  const since = new Date(world.simulator.books().at(-1)?.paidAt - 1000).toISOString();
  expect(await ok("POST /v1/imports", { account: "stripe", from: since })).toMatchObject({ grossMinor: { USD: 900 } });
  expect(await world.payments.isPaused()).toBe(false);
  await newOrder("free", { amountMinor: 0 });
  expect((await ok("POST /v1/run-once")).worked).toBeGreaterThan(0);
  expect(await ok("GET /v1/audit")).toMatchObject({ ok: true, violations: [] });
  const always = "from=2000-01-01&to=2099-01-01";
  expect((await ok(`GET /v1/reports/payments?${always}&by=month`)).data).not.toEqual([]);
  expect((await ok(`GET /v1/reports/payments/items?${always}`)).data[0].paymentId).toBe(paymentId);
  const journal = await fetch(`${world.url}/v1/reports/journal?${always}`, {
    headers: { authorization: `Bearer ${API_KEY}` },
  });
  expect(await journal.text()).toContain(paymentId);
  untried.delete("getJournal");
  expect((await api(`GET /v1/reports/tax?${always}`)).text).toContain("credited_tax");
  expect((await api(`GET /v1/reports/invoices?${always}`)).text).toContain(creditNote.number);
  for (const name of ["getTaxCsv", "getInvoicesCsv"]) untried.delete(name);
  expect((await ok(`GET /v1/reports/month-end?${always}`)).data).not.toEqual([]);
  const books = await fetch(`${world.url}/v1/reports/export?${always}&format=hledger`, {
    headers: { authorization: `Bearer ${API_KEY}` },
  });
  expect(books.headers.get("content-type")).toBe("text/plain; charset=utf-8");
  expect(await books.text()).toContain(paymentId);
  untried.delete("exportBooks");
  await newOrder("guest", { amountMinor: 0, customer: { email: "guest@example.com" } });
  await world.settle();
  expect(await ok("POST /v1/erasures", { email: "guest@example.com" })).toMatchObject({ orders: 1 });

  const today = new Date(world.clock.now()).toISOString().slice(0, 10);
  const fileBase64 = btoa(`Date,Text,Amount\n${today},A deposit,49.99\n${today},Rent,-900.00`);
  expect(await ok("POST /v1/statements", { bank: "main", fileBase64 })).toMatchObject({ added: 2, unmatched: 2 });
  const [rent, deposit] = (await ok("GET /v1/statements/lines")).data.map(({ id }) => `/v1/statements/lines/${id}`);
  expect(await ok(`POST ${rent}/ignore`)).toMatchObject({ status: "ignored" });
  expect(await ok(`POST ${rent}/erase`)).toMatchObject({ text: "[erased]" });
  expect(await ok(`POST ${deposit}/payout`, { account: "ikhokha" })).toMatchObject({ matches: [{ kind: "payout" }] });
  const [payout] = (await ok("GET /v1/payouts?account=ikhokha")).data;
  expect(await ok(`GET /v1/payouts/${payout.id}`)).toMatchObject({ amountMinor: 4999, status: "arrived" });
  expect((await ok(`GET /v1/payouts/${payout.id}/lines`)).data).toEqual([]);
  expect(await ok(`POST ${deposit}/undo`)).toEqual(await ok(`GET ${deposit}`));
  const parts = [{ kind: "order", id: await newOrder("by transfer", { currency: "ZAR" }) }];
  expect(await ok(`POST ${deposit}/match`, { parts })).toMatchObject({ matches: [{ kind: "payment" }] });
  expect(await ok("POST /v1/statements/match")).toEqual({ matched: 0 });
  expect((await ok("GET /v1/statements/banks")).data).toMatchObject([{ bank: "main", coveredTo: today }]);
  expect(untried).toEqual(new Set());

  expect(document).toMatchObject({ openapi: "3.1.0", servers: [{ url: world.url }] });
  const { parameters, requestBody } = document.paths["/v1/orders"].post;
  expect(parameters[0]).toMatchObject({ name: "Idempotency-Key", in: "header", required: true });
  expect(requestBody.content["application/json"].schema).toMatchObject({
    required: ["amountMinor", "currency"],
    additionalProperties: false,
  });
});

test("the API and metrics need a key, and are closed until one is set", async () => {
  const { world, api } = await createShop({ apiKeys: [API_KEY, "the-next-key"] });
  const closed = client(await serve(world.open({ apiKeys: [] }).listener));
  const addresses = [
    ...ROUTES.map(({ method, path }) => `${method} ${path}`),
    "GET /metrics",
    "GET /metrics/",
    "GET /%761/orders",
    "GET /v1/unknown",
  ];
  for (const address of addresses)
    expectProblem(await api(address, undefined, { authorization: "" }), 401, "unauthorized");
  for (const authorization of ["Bearer", "Bearer undefined", `Bearer ${API_KEY}x`, API_KEY, `Basic ${API_KEY}`]) {
    const reply = await api("GET /v1/orders", undefined, { authorization });
    expectProblem(reply, 401, "unauthorized");
    expect(reply.headers.get("www-authenticate")).toBe("Bearer");
    expect(reply.text).not.toContain(API_KEY);
    expectProblem(await closed("GET /v1/orders", undefined, { authorization }), 401, "unauthorized");
  }
  expect((await closed("GET /metrics")).body.detail).toContain("apiKeys");
  expect((await api("GET /v1/orders", undefined, { authorization: "bearer the-next-key" })).status).toBe(200);
});

test("unknown routes, methods and records are problems too", async () => {
  const { api } = await createShop();
  for (const address of [
    "GET /nothing",
    "GET /v1/nothing",
    "GET /v1/orders/ord_0",
    "GET /v1/events/x",
    "POST /webhooks/nobody",
    "POST /webhooks/a/b",
  ])
    expectProblem(await api(address), 404, "not_found");
  for (const [address, allow] of [
    ["PUT /v1/orders", "GET, POST"],
    ["GET /v1/orders/x/cancel", "POST"],
    ["GET /webhooks/stripe", "POST"],
    ["POST /healthz", "GET"],
  ]) {
    const reply = await api(address);
    expectProblem(reply, 405, "method_not_allowed");
    expect(reply.headers.get("allow")).toBe(allow);
  }
});
