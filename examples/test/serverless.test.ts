import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { buy, createStage, EXAMPLES, expectOneShipment, run, scratchFolder, start } from "./support.ts";

test("bundled functions ship nothing by themselves, and ship once when two cron runs overlap", async () => {
  const stage = await createStage();
  const outdir = await scratchFolder();
  // As serverless tools do it: one file each, with no node_modules beside it.
  const entryPoints = ["web", "cron"].map((name) => join(EXAMPLES, "serverless", `${name}.ts`));
  await build({ entryPoints, outdir, bundle: true, platform: "node", logLevel: "error" });
  const load = (name) => `require(${JSON.stringify(join(outdir, name))})`;
  const cron = () => run([process.execPath, "-e", `${load("cron")}.handler()`], stage.env);

  const options = `{ fetch: ${load("web")}.default.fetch, port: ${stage.env.PORT}, hostname: "127.0.0.1" }`;
  const web = await start(
    [process.execPath, "-e", `require("@hono/node-server").serve(${options})`],
    stage.env,
    stage.url,
  );
  const orderId = await buy(stage);
  expect((await fetch(`${stage.url}/payments/openapi.json`)).status).toBe(200);
  await web.stop();
  expect(await stage.sql("select status from paidonce.orders")).toEqual([{ status: "pending" }]);

  await Promise.all([cron(), cron()]);
  // The next minute's run takes whatever each of those left to the other.
  await cron();
  await expectOneShipment(stage, orderId);
});
