import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { STORIES } from "../../../src/kit/demo/stories/list.ts";
import { PROVIDER_NAMES } from "../../../src/providers/list.ts";
import { distDirectory, runCli, spawnNode, temporaryFolder } from "../../support/cli.ts";
import { createDatabase } from "../../support/database.ts";

test("the check passes on the private PostgreSQL, for every provider and story", async () => {
  const { code, stdout, stderr } = await runCli(["demo", "--check", "--json"]);
  const { ok, purchases, stories } = JSON.parse(stdout);
  expect([...purchases, ...stories].filter(({ status }) => status !== "passed")).toEqual([]);
  expect([code, ok, stderr]).toEqual([0, true, ""]);
  expect([...new Set(purchases.map(({ provider }) => provider))]).toEqual(PROVIDER_NAMES);
  expect(stories.map(({ name }) => name)).toEqual(STORIES.map(({ name }) => name));
});

test("the check fails on an engine that runs a handler's transaction twice", async () => {
  const copy = temporaryFolder();
  cpSync(distDirectory, join(copy, "dist"), { recursive: true });
  for (const name of ["package.json", "migrations", "node_modules"]) {
    symlinkSync(join(import.meta.dirname, "../../..", name), join(copy, name));
  }
  const file = join(copy, "dist/flows/notices/shop.js");
  const sound = readFileSync(file, "utf8");
  const broken = sound.replace("await work(client);", "await work(client), await work(client);");
  expect(broken).not.toBe(sound);
  writeFileSync(file, broken);

  const env = { DATABASE_URL: await createDatabase() };
  const { code, stdout } = await spawnNode([join(copy, "dist/cli/main.js"), "demo", "--check"], { env }).exited;
  expect(code).toBe(1);
  expect(stdout).toContain('Expected "The order shipped once" (1), but found 2.');
  expect(stdout).toContain("The check FAILED: 0 of 10 purchases");
});
