import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { prepareCharge, saveCard } from "../conformance/cards.ts";
import { allPages, Rig, START } from "../conformance/rig.ts";
import { paystack } from "./index.ts";
import { paystackSimulator } from "./simulator/index.ts";

/** `dist/paystack.yaml` of github.com/PaystackOSS/openapi, which is in no package. */
const FILE = process.env.PAYSTACK_OPENAPI;

const KNOWN = [
  // The adapter works whether or not Paystack heeds these.
  "GET /refund ?transaction is not listed",
  "GET /transaction ?perPage is not listed",
  "POST /refund request.reference is not listed",
  // The specification shows numbered pages only, though it lists `use_cursor`.
  "GET /transaction answer.meta.next is not listed",
  "GET /transaction answer.meta.previous is not listed",
  // Metadata is whatever was sent, and the adapter reads a plan in either form.
  "GET /dispute answer.data.transaction.metadata.cancel_action is not listed",
  "GET /transaction answer.data.metadata is string, not object",
  "GET /transaction/verify/{reference} answer.data.plan is object, not string",
  // The adapter reads neither.
  "GET /refund answer.data.expected_at is not listed",
  "GET /refund answer.meta.perPage is integer, not string",
];

/** Every call that the adapter can make, with the simulator's answer. */
async function exchanges() {
  const rig = new Rig({ adapter: paystack, simulator: paystackSimulator });
  const { adapter, simulator, io } = rig;
  const made = [];
  const { request } = io;
  io.request = async (sent) => {
    const answer = await request(sent);
    made.push({ sent, answer });
    return answer;
  };
  await adapter.identify(io);
  const { attempt, payment } = await rig.paid();
  const refund = { paymentReference: payment.reference, amountMinor: 10_000, currency: "NGN", reason: "Broken" };
  await adapter.refunds.send({ ...refund, operationId: rig.newId() }, io);
  simulator.settleDispute(simulator.dispute(payment.reference), "lost");
  await rig.see(attempt, true);
  const card = await saveCard(rig);
  await (await prepareCharge(rig, card)).send();
  await adapter.cards.remove(card, io);
  await allPages(adapter.listActivity({ from: START, to: rig.clock.now() + 1 }, io));
  return made;
}

test.runIf(FILE)(
  "our requests and the simulator's answers differ from Paystack's specification only as listed",
  async () => {
    const specification = parse(readFileSync(FILE, "utf8"));
    const resolve = (node) =>
      node?.$ref
        ? resolve(
            node.$ref
              .split("/")
              .slice(1)
              .reduce((parent, name) => parent[name], specification),
          )
        : node;

    /** The specification lists every field of a sample as required, so an answer may leave fields out. */
    function* differences(node, value, path, isRequest) {
      const schema = resolve(node);
      if (!schema) return yield `${path} is not listed`;
      if (value === null || !schema.type) return;
      const type = Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
      if (type !== schema.type) return yield `${path} is ${type}, not ${schema.type}`;
      if (schema.enum && !schema.enum.includes(value)) yield `${path} can't be ${value}`;
      if (type === "array") for (const item of value) yield* differences(schema.items, item, path, isRequest);
      if (type !== "object" || !schema.properties) return;
      for (const name of isRequest ? (schema.required ?? []) : [])
        if (!(name in value)) yield `${path}.${name} is missing`;
      for (const name in value) yield* differences(schema.properties[name], value[name], `${path}.${name}`, isRequest);
    }

    const found = new Set();
    const bodyOf = (part) => resolve(part).content["application/json"].schema;
    for (const { sent, answer } of await exchanges()) {
      const { pathname, searchParams } = new URL(sent.url);
      const path = pathname.replace(/(?<=verify\/).*/, "{reference}");
      const operation = specification.paths[path][sent.method.toLowerCase()];
      const name = `${sent.method} ${path}`;
      const listed = (operation.parameters ?? []).map((parameter) => resolve(parameter).name);
      const lines = [
        ...searchParams
          .keys()
          .filter((key) => !listed.includes(key))
          .map((key) => `?${key} is not listed`),
        ...(sent.body ? differences(bodyOf(operation.requestBody), JSON.parse(sent.body), "request", true) : []),
        ...(answer.status === 200
          ? differences(bodyOf(operation.responses[200]), JSON.parse(answer.body), "answer", false)
          : []),
      ];
      for (const line of lines) found.add(`${name} ${line}`);
    }
    expect([...found].sort()).toEqual(KNOWN.toSorted());
  },
);
