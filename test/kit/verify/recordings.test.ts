import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { adapterFor, createSimulator } from "../../../src/kit/testing/index.ts";
import { redact } from "../../../src/kit/verify/redact.ts";
import { replay } from "../../../src/kit/verify/replay.ts";
import { systemNetwork } from "../../../src/platform/network.ts";
import { PROVIDER_NAMES } from "../../../src/providers/list.ts";
import { createBench, ended } from "./support.ts";

/** On an adapter with other keys, whose simulator never listens. */
async function replayed(text: string, change = (adapter) => adapter) {
  const recording = JSON.parse(text);
  const adapter = await adapterFor(await createSimulator(recording.provider), recording.settings);
  return { checks: await replay(recording, change(adapter)) };
}

// What `paidonce verify --record` wrote becomes a test by being put in this folder.
test.for(globSync("recordings/*.json", { cwd: import.meta.dirname }))("%s replays", async (file) => {
  const result = await replayed(readFileSync(join(import.meta.dirname, file), "utf8"));
  expect(ended(result, "failed")).toEqual({});
  expect(ended(result, "passed")).not.toEqual({});
});

test.each(PROVIDER_NAMES)("a recording of %s holds no secret, and replays as it ran", async (name) => {
  const { run, adapter } = await createBench(name);
  const recording = await run();
  const text = JSON.stringify(recording);
  const unwanted = [...adapter.secrets, "Bearer ", "Basic ", "_secret_", "could not be parsed"];
  expect(unwanted.filter((each) => text.includes(each))).toEqual([]);
  const result = await replayed(text);
  expect(ended(result, "failed")).toEqual({});
  const { webhook, order, ...replayable } = ended(recording, "passed");
  expect(Object.keys(ended(result, "passed"))).toEqual(Object.keys(replayable));
});

test("a replay fails an adapter that has come to misread the replies", async () => {
  const text = JSON.stringify(await (await createBench("stripe")).run());
  const result = await replayed(text, (sound) => ({
    ...sound,
    async lookUp(query, io) {
      const snapshot = await sound.lookUp(query, io);
      return snapshot && { ...snapshot, payments: snapshot.payments.map((payment) => ({ ...payment, refunds: [] })) };
    },
  }));
  expect(ended(result, "failed")).toHaveProperty("refund");
});

test("a run that failed keeps failing until the adapter is mended", async () => {
  const renaming = (request, from, to) => async (sent, ms) => {
    const response = await request(sent, ms);
    return { ...response, body: response.body.replaceAll(from, to) };
  };
  const network = renaming(systemNetwork, '"expired"', '"ended"');
  const text = JSON.stringify(await (await createBench("stripe")).run({ network }));
  expect(Object.keys(ended(await replayed(text), "failed"))).toEqual(["closing"]);
  const mended = (old) => ({
    ...old,
    lookUp: (query, io) => old.lookUp(query, { ...io, request: renaming(io.request, '"ended"', '"expired"') }),
  });
  expect(ended(await replayed(text, mended), "failed")).toEqual({});
});

test.each([
  [
    '{"id":9007199254740993,"amount":10.50,"billing_details":{"name":"Zoë Example","address":{"line1":"1 High St"}}}',
    '{"id":9007199254740993,"amount":10.50,"billing_details":{"name":"xxx xxxxxxx","address":{"line1":"0 xxxx xx"}}}',
  ],
  ['{"CustomerMobile":96512345,"ip_address":"10.1.2.3"}', '{"CustomerMobile":0,"ip_address":"00.0.0.0"}'],
  ['{"metadata":{"who":"Zoë","attempt_id":"abc123-1"}}', '{"metadata":{"who":"xxx","attempt_id":"abc123-1"}}'],
  ['{"message":"key+1 of zoe@shop.example"}', '{"message":"[removed] of buyer@example.com"}'],
  [
    '{"access_token":"t0ken","client_secret":"pi_1_secret_2"}',
    '{"access_token":"[removed]","client_secret":"[removed]"}',
  ],
  ['{"receipt_url":"https://pay.example/r/1"}', '{"receipt_url":"[removed]"}'],
  [JSON.stringify({ data: '{"name":"Zoe"}' }), JSON.stringify({ data: '{"name":"xxx"}' })],
  ["name_first=Zoe&amount=5.00&other=key%2B1", "name_first=xxx&amount=5.00&other=%5Bremoved%5D"],
  ['"Party",Gross\r\n"Example, Zoe",5.00\r\n', 'Party,Gross\n"xxxxxxx, xxx",5.00\n'],
  ['{"name":"Zoe', "[removed: 12 characters that could not be parsed]"],
])("%s is recorded as %s", (body, recorded) => {
  const request = { method: "GET", url: "https://provider.example/", headers: { authorization: "key+1" } };
  const exchanges = [{ at: 0, request, response: { status: 200, headers: { "set-cookie": "a=b" }, body } }];
  const [{ exchanges: kept }] = redact([{ detail: "", exchanges, bodies: [] }], ["key+1"], "abc123");
  expect([kept[0].request.headers, kept[0].response]).toEqual([{}, { status: 200, headers: {}, body: recorded }]);
});
