import { expect, test } from "vitest";
import { buy, createStage, expectOneShipment, run, start } from "./support.ts";

const NEXT = [process.execPath, "node_modules/next/dist/bin/next"];

test("the Next.js shop builds with no secrets, migrates an empty database and ships once", async () => {
  expect(await run([...NEXT, "build", "next"])).not.toMatch(/warning/i);
  const stage = await createStage();
  await start([...NEXT, "start", "next", "--hostname=127.0.0.1"], { ...stage.env, CRON_SECRET: "tick" }, stage.url);
  const orderId = await buy(stage);
  await expect.poll(() => stage.sql("select from shipments")).toHaveLength(1);

  const cron = (secret) => fetch(`${stage.url}/cron`, { headers: { authorization: `Bearer ${secret}` } });
  expect([(await cron("wrong")).status, (await cron("tick")).status]).toEqual([401, 200]);
  await expectOneShipment(stage, orderId);
  // This one is loaded on demand, and reads the package's version.
  expect((await (await fetch(`${stage.url}/payments/openapi.json`)).json()).info.version).toMatch(/^\d/);
});
