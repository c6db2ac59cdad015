import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseEnv } from "node:util";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { createDatabase, queryOnce } from "../../test/support/database.ts";
import { finished, freeUrl, listen, run, scratchFolder, start } from "./support.ts";

const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;

test("the Python shop is paid through the sandbox, ships once although each notice comes twice, and takes only genuine ones", async () => {
  const [database, url, serviceUrl, controlUrl] = [
    await createDatabase(),
    await freeUrl(),
    await freeUrl(),
    await freeUrl(),
  ];
  const stage = { url, sql: (text) => queryOnce(database, text) };
  const paidonce = [process.execPath, "node_modules/.bin/paidonce"];
  const envFile = join(await scratchFolder(), "sandbox.env");
  const flags = [
    "--port",
    new URL(controlUrl).port,
    "--webhook-url",
    `${serviceUrl}/webhooks/cards`,
    "--write-env",
    envFile,
  ];
  await start([...paidonce, "sandbox", "--provider", "stripe", ...flags], {}, controlUrl);
  await expect.poll(() => readFile(envFile, "utf8")).toContain("STRIPE_WEBHOOK_SECRET");
  const control = async (action, body) => {
    const response = await fetch(`${controlUrl}/stripe/${action}`, { method: "POST", body: JSON.stringify(body) });
    expect(response.status, await response.text()).toBe(200);
  };
  await control("faults", { webhookCopies: 2 });
  const post = async (headers, body) => (await fetch(`${stage.url}/notices`, { method: "POST", headers, body })).status;
  const repeater = await listen(async (request, response) => {
    const headers = Object.entries(request.headers).filter(([name]) => name.startsWith("webhook-"));
    const body = await text(request);
    response.writeHead(Math.max(...(await Promise.all([post(headers, body), post(headers, body)])))).end();
  });
  const secret = newSecret();
  const env = {
    ...parseEnv(await readFile(envFile, "utf8")),
    DATABASE_URL: database,
    PORT: new URL(url).port,
    PAIDONCE_URL: serviceUrl,
    PAIDONCE_API_KEY: randomBytes(24).toString("hex"),
    PAIDONCE_NOTIFY_SECRET: secret,
    SHOP_DATABASE: join(await scratchFolder(), "shop.sqlite"),
  };
  const serve = [...paidonce, "serve", "--config=python/paidonce.config.json"];
  await start(serve, { ...env, PORT: undefined, SHOP_URL: repeater.url }, env.PAIDONCE_URL);
  // Without site-packages, only the standard library can be imported.
  await start(["python3", "-S", "python/shop.py"], env, stage.url);
  const read = "import sqlite3, sys; print(*(row[0] for row in sqlite3.connect(sys.argv[1]).execute(sys.argv[2])))";
  const shipments = async () =>
    (await run(["python3", "-c", read, env.SHOP_DATABASE, "select order_id from shipments"])).trim();

  const checkOut = async () =>
    (await fetch(`${url}/checkout/basket-1`, { method: "POST", redirect: "manual" })).headers.get("location");
  const [payUrl, again] = await Promise.all([checkOut(), checkOut()]);
  expect(again).toBe(payUrl);
  await control("decline", { url: payUrl });
  await control("pay", { url: payUrl });
  const [{ id: orderId }] = await stage.sql("select id from paidonce.orders");
  await expect.poll(shipments).toBe(orderId);
  await finished(stage);
  expect(await shipments()).toBe(orderId);

  const body = JSON.stringify({ type: "order.confirmed", data: { order: { id: "café", kind: "sale" } } });
  const signed = (secrets, at = new Date()) => ({
    "webhook-id": "another",
    "webhook-timestamp": String(Math.floor(at.getTime() / 1000)),
    "webhook-signature": secrets.map((each) => new Webhook(each).sign("another", at, body)).join(" "),
  });
  const refusals = [
    await post({}, body),
    await post(signed([newSecret()]), body),
    await post(signed([secret]), `${body} `),
    await post({ ...signed([secret]), "webhook-id": "changed" }, body),
    await post(signed([secret], new Date(Date.now() - 600_000)), body),
  ];
  expect(refusals).toEqual([401, 401, 401, 401, 401]);
  expect(await shipments()).toBe(orderId);
  expect(await post(signed([newSecret(), secret]), body)).toBe(200);
  expect(await shipments()).toBe(`${orderId} café`);
});
