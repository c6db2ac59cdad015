import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { launchBrowser } from "./browser.ts";
import { distDirectory, spawnNode } from "./cli.ts";
import { createDatabase, queryOnce } from "./database.ts";

test("each database is new and empty", async () => {
  await queryOnce(await createDatabase(), "CREATE TABLE marks ()");
  expect(await queryOnce(await createDatabase(), "SELECT to_regclass('marks') AS found")).toEqual([{ found: null }]);
});

test("a process runs the build, and a wait for what it never prints fails with its output", async () => {
  const script = "console.log((await import(process.argv[1])).DAY); process.exitCode = 3";
  const child = spawnNode(["--input-type=module", "-e", script, join(distDirectory, "platform", "time.js")]);
  await expect(child.waitFor(/ready/)).rejects.toThrow("86400000");
  expect(await child.exited).toMatchObject({ code: 3, stderr: "" });
});

test("a missing browser is named, with the remedy", async () => {
  vi.stubEnv("CHROMIUM_PATH", join(distDirectory, "no-browser"));
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(launchBrowser()).rejects.toThrow("CHROMIUM_PATH names no file. Install it");
});
