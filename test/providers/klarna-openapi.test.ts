import { globSync } from "node:fs";
import { expect, test } from "vitest";
import { conformanceChecks } from "../../src/kit/conformance/index.ts";
import { klarna } from "../../src/providers/gateways/klarna/index.ts";
import { klarnaSimulator } from "../../src/providers/gateways/klarna/simulator/index.ts";
import { type Exchange, openApiDifferences, recorded } from "../support/openapi.ts";

/** A folder with Klarna's OpenAPI files for payments, the hosted page, order management and settlements. */
const FOLDER = process.env.KLARNA_OPENAPI;

test.runIf(FOLDER)("our requests and the simulator's replies follow Klarna's OpenAPI files", async () => {
  const exchanges: Exchange[] = [];
  const subject = { adapter: klarna, simulator: (options) => recorded(klarnaSimulator(options), exchanges) };
  for (const { run } of conformanceChecks(subject)) await run();
  const calls = exchanges.filter(({ request }) => request.headers?.authorization);
  const ends = calls.map(({ request }) => new URL(request.url).pathname.split("/").at(-1));
  expect(ends).toEqual(
    expect.arrayContaining(["sessions", "captures", "refunds", "cancel", "payouts", "transactions"]),
  );
  expect(openApiDifferences(globSync(`${FOLDER}/*.{yml,yaml,json}`), calls)).toEqual([]);
});
