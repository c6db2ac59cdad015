import { expect, onTestFinished, test } from "vitest";
import { describeFailure } from "../../simulation/report.ts";
import { simulate } from "../../simulation/run.ts";
import { Server } from "../../simulation/stage/server.ts";
import { STORE_NAMES } from "../../src/providers/list.ts";
import { createDatabase } from "../support/database.ts";

test("access and money follow every store's books under faults", async () => {
  const server = await Server.open(await createDatabase());
  onTestFinished(() => server.close());
  const outcome = await simulate(server, { seed: 1, stories: 24, flows: ["stores"] });
  if (outcome.findings.length > 0) expect.fail(await describeFailure(server, outcome));
  expect(Object.keys(outcome.payments)).toEqual(expect.arrayContaining([...STORE_NAMES, "stripe"]));
});
