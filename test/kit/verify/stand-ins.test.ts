import { expect, test } from "vitest";
import { redact } from "../../../src/kit/verify/redact.ts";

const UUID = "faf9bcdf-c5a2-22ee-1ec3-0123456789ab";
const LINK = "ea05be4b".repeat(7);

test.each([
  [LINK, { success_url: `https://shop.example/pay/${LINK}/return` }],
  [LINK, { next: encodeURIComponent(`https://shop.example/pay/${LINK}`) }],
  ["pm_1Nv0Aa2eZvKYlo2C", { payment_method: "pm_1Nv0Aa2eZvKYlo2C" }],
  ["pm_1Nv0Aa2eZvKYlo2C", { id: "pm_1Nv0Aa2eZvKYlo2C", object: "payment_method" }],
  ["AUTH_8dfhjjdt", { authorization: { authorization_code: "AUTH_8dfhjjdt" } }],
  ["token_e2e9debb71f86a", { token_id: "token_e2e9debb71f86a" }],
  ["TKN-311376d7d160a7d1", { Card: { Token: "TKN-311376d7d160a7d1" } }],
  [UUID, { token: UUID }],
  [btoa(`paymentrequest/${UUID}`), { id: btoa(`paymentrequest/${UUID}`) }],
])("a recording has one stand-in for %s, in every place", (token, reply) => {
  const request = { method: "GET", url: `https://provider.example/things/${token}` };
  const exchanges = [{ at: 0, request, response: { status: 200, headers: {}, body: JSON.stringify(reply) } }];
  const played = redact([{ name: "lists", status: "passed", detail: "", exchanges, bodies: [] }] as never, [], "run");
  const [kept] = played[0].exchanges;
  const standIn = kept.request.url.split("/").at(-1);
  expect(JSON.stringify(played)).not.toContain(token);
  expect(standIn).toHaveLength(token.length);
  expect(kept.response.body).toBe(JSON.stringify(reply).replace(token, standIn));
});
