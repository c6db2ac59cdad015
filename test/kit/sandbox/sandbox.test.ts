import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { adaptersFor } from "../../../src/edges/config/accounts.ts";
import { fillInVariables } from "../../../src/edges/config/environment.ts";
import { createPayments } from "../../../src/index.ts";
import { serveSandbox } from "../../../src/kit/sandbox/serve.ts";
import { ADAPTER_NAMES, PROVIDER_NAMES, STORE_NAMES } from "../../../src/providers/list.ts";
import { listenOnLoopback } from "../../../src/providers/simulator-kit/server.ts";
import { runCli, spawnCli, temporaryFolder } from "../../support/cli.ts";
import { createDatabase } from "../../support/database.ts";

const soon = (read) => expect.poll(read, { timeout: 30_000, interval: 50 });

/** The real command, and a shop that knows of it only what it printed. */
async function openShop(providers: string[]) {
  const door = await listenOnLoopback((request, response) => payments.listener(request, response));
  onTestFinished(door.close);
  const args = ["--provider", ...providers, "--port", "0", "--webhook-url", `${door.url}/webhooks/{provider}`];
  const sandbox = spawnCli(["sandbox", ...args, "--json"]);
  const { accounts, controlUrl } = JSON.parse((await sandbox.waitFor(/^(\{.*)\n/m))[1]);
  const database = await createDatabase();
  const payments = createPayments({ database, publicUrl: door.url, accounts: await adaptersFor(accounts) });
  await payments.start();
  onTestFinished(() => payments.stop());
  const post = async (path, body, headers = {}) => {
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const response = await fetch(`${controlUrl}/${path}`, { method: "POST", body: text, headers });
    return { status: response.status, ...(await response.json()) };
  };
  const checkOut = async (account, currency) => {
    const customer = { email: "buyer@example.com" };
    const order = await payments.orders.create({ key: crypto.randomUUID(), amountMinor: 50_000, currency, customer });
    return { order, attempt: await payments.attempts.create(order.id, { account }) };
  };
  return { payments, post, checkOut, sandbox, controlUrl };
}

const CURRENCIES = { stripe: "USD", paystack: "NGN", razorpay: "INR", myfatoorah: "KWD", klarna: "EUR" };

test("every provider takes a payment, and every store sells, with the printed settings as they are", async () => {
  const { payments, post, checkOut, sandbox } = await openShop(ADAPTER_NAMES);
  for (const name of PROVIDER_NAMES) {
    const { order, attempt } = await checkOut(name, CURRENCIES[name] ?? "ZAR");
    expect(await post(`${name}/pay`, { url: attempt.url }), name).toMatchObject({ status: 200 });
    await soon(async () => `${name} ${(await payments.orders.refresh(order.id)).status}`).toBe(`${name} confirmed`);
  }
  for (const name of STORE_NAMES) {
    const customerId = crypto.randomUUID();
    const { reference } = await post(`${name}/buy`, { customerId });
    const states = async () => (await payments.purchases.list({ customerId })).data.map(({ state }) => state);
    await soon(states).toEqual(["active"]);
    expect(await post(`${name}/refund`, { reference })).toEqual({ status: 200 });
    await soon(states).not.toEqual(["active"]);
  }
  expect((await sandbox.kill()).code).toBe(0);
}, 120_000);

test("the control API declines, pays, refunds, disputes and sets faults, and the shop hears by webhook", async () => {
  const { payments, post, checkOut, controlUrl } = await openShop(["stripe"]);
  await post("stripe/faults", { api: "error", apiKind: "write", apiTimes: 1 });
  await expect(checkOut("stripe", "USD")).rejects.toMatchObject({ code: "provider_unavailable" });
  const { order, attempt } = await checkOut("stripe", "USD");
  await post("stripe/faults", { webhookCopies: 2 });
  expect(await post("stripe/decline", { attemptId: attempt.id })).toEqual({ status: 200, paymentReference: null });
  const { paymentReference } = await post("stripe/pay", { attemptId: attempt.id });
  await soon(() => payments.orders.get(order.id)).toMatchObject({ status: "confirmed" });
  await soon(async () => (await payments.events.list()).data.map(({ status }) => status)).toContain("duplicated");
  await post("stripe/refund", { paymentReference, amountMinor: 1000 });
  await soon(() => payments.orders.get(order.id)).toMatchObject({ refundedMinor: 1000 });
  const { disputeReference } = await post("stripe/dispute", { paymentReference, amountMinor: 2000 });
  await post("stripe/settle-dispute", { disputeReference, status: "lost" });
  expect((await (await fetch(`${controlUrl}/stripe/payments`)).json()).payments).toMatchObject([
    { reference: paymentReference, refunds: [{ amountMinor: 1000 }], disputes: [{ status: "lost" }] },
  ]);

  for (const [path, body, status, error, headers] of [
    ["stripe/pay", { attemptId: attempt.id }, 409, /can be paid/],
    ["stripe/pay", {}, 400, /attemptId or url/],
    ["stripe/pay", "{", 400, /JSON/],
    ["stripe/refund", { paymentReference, amount: 1 }, 400, /amount/],
    ["stripe/refund", { paymentReference: "pi_0" }, 404, /no payment pi_0/],
    ["stripe/refund", { paymentReference, amountMinor: 99_999 }, 409, /refuse/],
    ["stripe/buy", {}, 404, /POST pay/],
    ["paystack/pay", {}, 404, /one of: stripe/],
    ["stripe/faults", {}, 403, /web pages/, { origin: "https://shop.example" }],
  ]) {
    expect(await post(path, body, headers)).toEqual({ status, error: expect.stringMatching(error) });
  }
});

test("an order's own link can be declined and then paid, among several accounts", async () => {
  const { payments, post } = await openShop(["stitch", "payfast"]);
  for (const name of ["stitch", "payfast"]) {
    const { id, payUrl: url } = await payments.orders.create({ key: name, amountMinor: 50_000, currency: "ZAR" });
    expect(await post(`${name}/decline`, { url })).toEqual({ status: 200, paymentReference: null });
    expect(await post(`${name}/pay`, { url })).toEqual({ status: 200, paymentReference: expect.any(String) });
    await soon(() => payments.orders.get(id)).toMatchObject({ status: "confirmed" });
    expect(await post(`${name}/pay`, { url })).toEqual({ status: 409, error: expect.stringMatching(/may be paid/) });
  }
});

test("a provider's keys outlive a restart", async () => {
  const keys = async () => {
    await using sandbox = await serveSandbox({ providers: PROVIDER_NAMES, port: 0 });
    return Object.values(sandbox.accounts).map(({ apiUrl, ...rest }) => rest);
  };
  expect(await keys()).toEqual(await keys());
});

test("it writes its settings as variables, but never over a file of the user's", async () => {
  const cwd = temporaryFolder();
  const args = ["sandbox", "--provider", "stripe", "--port", "0", "--write-env"];
  await spawnCli([...args, "sandbox.env"], { cwd }).waitFor(/control API/);
  expect(parseEnv(readFileSync(join(cwd, "sandbox.env"), "utf8")).STRIPE_SECRET_KEY).toMatch(/^sk_test_/);
  writeFileSync(join(cwd, ".env"), "KEY=mine");
  expect(await runCli([...args, ".env"], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/real keys/),
  });
  expect(readFileSync(join(cwd, ".env"), "utf8")).toBe("KEY=mine");
});

test("the config that init writes goes to the sandbox with the sandbox's variables, and only then", async () => {
  const cwd = temporaryFolder();
  const read = (file) => readFileSync(join(cwd, file), "utf8");
  await runCli(["init", "--provider", ...PROVIDER_NAMES], { cwd });
  const sandbox = spawnCli(["sandbox", "--port", "0", "--write-env", "sandbox.env", "--json"], { cwd });
  const served = JSON.parse((await sandbox.waitFor(/^(\{.*)\n/m))[1]).accounts;
  const { accounts } = JSON.parse(read("paidonce.config.json"));
  const env = { ...parseEnv(read(".env")), ...parseEnv(read("sandbox.env")) };
  const filled = fillInVariables(accounts, env);
  const adapters = await adaptersFor(filled);
  for (const name of PROVIDER_NAMES)
    expect([name, filled[name].apiUrl, adapters[name].mode]).toEqual([name, served[name].apiUrl, "test"]);
  const real = fillInVariables({ stripe: accounts.stripe }, { ...env, STRIPE_API_URL: undefined });
  expect(real.stripe.apiUrl).toBeUndefined();
  await adaptersFor(real);
});

test("paying an order that lacks the email which its provider needs says so", async () => {
  const { payments, post } = await openShop(["paystack"]);
  const { payUrl } = await payments.orders.create({ key: "sale", amountMinor: 50_000, currency: "NGN" });
  expect((await post("paystack/pay", { url: payUrl })).error).toContain("customer.email");
});
