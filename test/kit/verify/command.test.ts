import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { choose, reachPayPage } from "../../../src/kit/sandbox/buyer.ts";
import { createSimulator } from "../../../src/kit/testing/index.ts";
import { runCli, spawnCli, temporaryFolder } from "../../support/cli.ts";
import { createDatabase } from "../../support/database.ts";

async function shopOn(name, settings = (_simulator) => ({}), mode = "test") {
  const simulator = await createSimulator(name, { mode });
  await simulator.listen();
  onTestFinished(() => simulator.close());
  const cwd = temporaryFolder();
  const accounts = { shop: { ...simulator.settings, requestsPerSecond: 1000, ...settings(simulator) } };
  writeFileSync(join(cwd, "paidonce.config.json"), JSON.stringify({ publicUrl: "http://127.0.0.1", accounts }));
  return { simulator, cwd };
}

test("it prints each link with the test card, waits for the buyer, and records, with no use of the shop's database", async () => {
  const { cwd } = await shopOn("razorpay");
  const env = { DATABASE_URL: "not a database" };
  const cli = spawnCli(["verify", "shop", "--by-hand", "--json", "--record", "run.json"], { cwd, env });
  for (const purpose of ["a payment", "a payment that is declined", "a payment that saves the card", "a whole order"]) {
    const [, link, how] = await cli.waitFor(new RegExp(`Open this for ${purpose} \\(.*\\n +(\\S+)\\n(.*)\\n`));
    const outcome = purpose.includes("declined") ? "declined" : "succeeded";
    expect(how).toMatch(outcome === "declined" ? /Failure/ : /4718 6091/);
    await choose(await reachPayPage(link), outcome);
  }
  const { code, stdout } = await cli.exited;
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 0, ok: true, failed: 0, notTried: 1 });
  expect(JSON.parse(readFileSync(join(cwd, "run.json"), "utf8"))).toMatchObject({ provider: "razorpay" });
}, 120_000);

test("a failure exits with 1, and shows the request and the reply", async () => {
  const { cwd } = await shopOn("stripe", () => ({ secretKey: "sk_test_wrong" }));
  const { code, stdout } = await runCli(["verify", "shop"], { cwd });
  expect(code).toBe(1);
  expect(stdout).toMatch(/credentials +FAILED[\s\S]*payment +not tried[\s\S]*> GET .*\/v1\/account\n +< 401 /);
  expect(stdout).not.toContain("sk_test_wrong");
});

test.each([
  [["shop"], /live account/],
  [["other"], /Its accounts are: shop/],
  [["shop", "--record", "paidonce.config.json"], /is no recording/],
  [["shop", "--record", "missing/run.json"], /can't be written/],
])("verify %s is refused", async (args, message) => {
  const { cwd, simulator } = await shopOn("stripe", undefined, "live");
  expect(await runCli(["verify", ...args], { cwd })).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  expect(simulator.calls).toEqual([]);
});

const NEEDED = {
  checkout_session: "write",
  payment_intent: "write",
  setup_intent: "write",
  charge: "write",
  customer: "write",
  payment_method: "write",
  dispute: "read",
  balance: "read",
  balance_transaction_source: "read",
  subscription: "read",
  invoice: "read",
  payout: "read",
};

test.each([
  [{}, [["ok", /all 12/]]],
  [
    { balance_transaction_source: undefined },
    [["fail", /"Balance transaction sources: Read", needed for reconciliation/]],
  ],
  [
    { charge: "read", invoice: undefined },
    [
      ["fail", /Charges and Refunds: Write/],
      ["warn", /Invoices: Read/],
    ],
  ],
])("the doctor probes a restricted key with %o", async (changes, expected) => {
  const { cwd } = await shopOn("stripe", (simulator) => ({
    secretKey: simulator.restrictedKey({ ...NEEDED, ...changes }),
  }));
  const { stdout } = await runCli(["doctor", "--json"], { cwd, env: { DATABASE_URL: await createDatabase() } });
  expect(JSON.parse(stdout).checks.filter(({ name }) => name === "permissions shop")).toMatchObject(
    expected.map(([status, message]) => ({ status, message: expect.stringMatching(message) })),
  );
});
