import { expect, test } from "vitest";
import { Rig } from "../../../../kit/conformance/rig.ts";
import { systemNetwork } from "../../../../platform/network.ts";
import { formPost } from "../../../simulator-kit/index.ts";
import { stitch } from "../index.ts";
import { stitchSimulator } from "./index.ts";

async function ask(query: string, scope = "client_paymentrequest") {
  const simulator = stitchSimulator();
  const signIn = formPost(`${simulator.url}/connect/token`, {
    grant_type: "client_credentials",
    audience: "https://secure.stitch.money/connect/token",
    client_id: String(simulator.settings.clientId),
    client_secret: String(simulator.settings.clientSecret),
    scope,
  });
  const headers = { authorization: `Bearer ${JSON.parse((await simulator.handle(signIn)).body).access_token}` };
  const url = `${simulator.url}/graphql`;
  const { status, body } = await simulator.handle({ method: "POST", url, headers, body: JSON.stringify({ query }) });
  return { status, ...JSON.parse(body) };
}

const select = (fields: string) => `{ node(id: "x") { ... on PaymentInitiationRequest { ${fields} } } }`;
const create = (fields: string) => `mutation { clientPaymentInitiationRequestCreate(input: {
  amount: { quantity: "1", currency: "ZAR" } beneficiaryReference: "b" merchantId: "m" ${fields}
}) { paymentInitiationRequest { amount } } }`;

test("a valid document runs", async () => {
  const { data } = await ask(create('payerReference: "p" expireAt: "2099-01-01T00:00:00Z"'));
  expect(data.clientPaymentInitiationRequestCreate.paymentInitiationRequest.amount).toEqual({
    currency: "ZAR",
    quantity: "1",
  });
});

test.each([
  [select("amount { quantity currency }"), 400, "GRAPHQL_VALIDATION_FAILED", /must not have a selection/],
  [select("status"), 400, "GRAPHQL_VALIDATION_FAILED", /Cannot query field "status"/],
  [create('payerReference: "p" expiresAt: "2099-01-01T00:00:00Z"'), 400, "GRAPHQL_VALIDATION_FAILED", /expiresAt/],
  ["{ node(", 400, "GRAPHQL_PARSE_FAILED", /Syntax/],
  [create('payerReference: "thirteen long"'), 200, "BAD_USER_INPUT", /payerReference/],
  ["{ client { refunds { edges { cursor } } } }", 200, "FORBIDDEN", /scopes/],
])("a wrong document fails, from the cache too: %#", async (query, status, code, message) => {
  const errors = [{ message: expect.stringMatching(message), extensions: { code } }];
  for (const _ of [1, 2]) expect(await ask(query)).toMatchObject({ status, errors });
});

test("one seed gives one history", async () => {
  const history = async () => {
    const rig = new Rig({ adapter: stitch, simulator: stitchSimulator });
    await rig.paid();
    await rig.paid({ saveCard: true });
    return rig.simulator.webhooks.raised.map((webhook) => webhook.request());
  };
  const first = await history();
  expect(first).toHaveLength(4);
  expect(await history()).toEqual(first);
});

test("over HTTP, the page takes the payment and sends the buyer back", async () => {
  const rig = new Rig({ adapter: stitch, simulator: stitchSimulator });
  await rig.simulator.listen({ manualWebhooks: true });
  try {
    const request = (sent: Parameters<typeof systemNetwork>[0]) => systemNetwork(sent, 5000);
    Object.assign(rig, { adapter: stitch(rig.simulator.settings as never), io: { ...rig.io, request } });
    const { attempt, checkout } = await rig.open();
    const opened = await request({ method: "GET", url: "url" in checkout.action ? checkout.action.url : "" });
    const pageUrl = String(opened.headers.location);
    expect((await request({ method: "GET", url: pageUrl })).body).toContain("500.00 ZAR");
    const back = new URL(String((await request(formPost(pageUrl, { outcome: "succeeded" }))).headers.location));
    expect([back.pathname, back.searchParams.get("externalReference")]).toEqual(["/pay/token/return", attempt.id]);
    expect((await rig.snapshotOf(attempt)).state).toBe("succeeded");
  } finally {
    await rig.simulator.close();
  }
});
