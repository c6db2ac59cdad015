import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { buy, createStage, finished, freeUrl, listen, run, scratchFolder, start } from "./support.ts";

const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;

test("the Python shop ships once although each notice comes twice, and takes only genuine ones", async () => {
  const stage = await createStage();
  const post = async (headers, body) => (await fetch(`${stage.url}/notices`, { method: "POST", headers, body })).status;
  const repeater = await listen(async (request, response) => {
    const headers = Object.entries(request.headers).filter(([name]) => name.startsWith("webhook-"));
    const body = await text(request);
    response.writeHead(Math.max(...(await Promise.all([post(headers, body), post(headers, body)])))).end();
  });
  const secret = newSecret();
  const env = {
    ...stage.env,
    PAIDONCE_URL: await freeUrl(),
    PAIDONCE_API_KEY: randomBytes(24).toString("hex"),
    PAIDONCE_NOTIFY_SECRET: secret,
    SHOP_DATABASE: join(await scratchFolder(), "shop.sqlite"),
  };
  stage.simulator.webhookUrl = `${env.PAIDONCE_URL}/webhooks/cards`;
  const serve = [process.execPath, "node_modules/.bin/paidonce", "serve", "--config=python/paidonce.config.json"];
  await start(serve, { ...env, PORT: undefined, SHOP_URL: repeater.url }, env.PAIDONCE_URL);
  // Without site-packages, only the standard library can be imported.
  await start(["python3", "-S", "python/shop.py"], env, stage.url);
  const read = "import sqlite3, sys; print(*(row[0] for row in sqlite3.connect(sys.argv[1]).execute(sys.argv[2])))";
  const shipments = async () =>
    (await run(["python3", "-c", read, env.SHOP_DATABASE, "select order_id from shipments"])).trim();

  const orderId = await buy(stage);
  await finished(stage);
  expect(await shipments()).toBe(orderId);

  const body = JSON.stringify({ type: "order.confirmed", data: { order: { id: "café" } } });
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
