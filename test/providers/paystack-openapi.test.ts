import { expect, test } from "vitest";
import { conformanceChecks } from "../../src/kit/conformance/index.ts";
import { paystack } from "../../src/providers/gateways/paystack/index.ts";
import { paystackSimulator } from "../../src/providers/gateways/paystack/simulator/index.ts";
import { type Exchange, openApiDifferences, recorded } from "../support/openapi.ts";

/** `dist/paystack.yaml` of Paystack's repository PaystackOSS/openapi, which is in no package. */
const FILE = process.env.PAYSTACK_OPENAPI;

/** The adapter reads each of these replies in either form, and works whether or not Paystack heeds the two queries. */
const KNOWN = [
  "GET /dispute: 200/data/*/customer/first_name must be string",
  "GET /dispute: 200/data/*/customer/last_name must be string",
  "GET /dispute: 200/data/*/customer/metadata must be string",
  "GET /refund: 200/meta/perPage must be string",
  "GET /refund: no query transaction",
  "GET /transaction/verify/{reference}: 200/data/authorization/bank must be string",
  "GET /transaction/verify/{reference}: 200/data/authorization/signature must be string",
  "GET /transaction/verify/{reference}: 200/data/plan must be string",
  "GET /transaction: 200/data/*/metadata must be object",
  "GET /transaction: 200/data/*/paidAt must be string",
  "GET /transaction: 200/meta must NOT have additional properties next",
  "GET /transaction: 200/meta must NOT have additional properties previous",
  "GET /transaction: no query perPage",
];

/** The file requires every field that its samples had. A nullable field that differs also gets the last two lines. */
const UNTELLING = /: 200\S* must (have required|be null|match a schema in anyOf)/;

test.runIf(FILE)(
  "our requests and the simulator's replies differ from Paystack's OpenAPI file only as listed",
  async () => {
    const exchanges: Exchange[] = [];
    const subject = { adapter: paystack, simulator: (options) => recorded(paystackSimulator(options), exchanges) };
    for (const { run } of conformanceChecks(subject)) await run();
    const calls = exchanges.filter(({ request }) => request.headers?.authorization);
    const ends = calls.map(({ request }) => new URL(request.url).pathname.split("/").at(-1));
    expect(ends).toEqual(
      expect.arrayContaining(["initialize", "charge_authorization", "deactivate", "refund", "dispute"]),
    );
    const differences = openApiDifferences([FILE], calls).filter((line) => !UNTELLING.test(line));
    expect(differences).toEqual(KNOWN);
  },
);
