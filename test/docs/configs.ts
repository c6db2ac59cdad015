import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { createSimulator, createStoreSimulator, STORE_NAMES } from "paidonce/testing";
import { loadConfig } from "../../src/edges/config/load.ts";
import { blocksIn, placeOf, ROOT } from "./manual.ts";

/** Loading a config calls nobody, so these addresses are only read. */
const VARIABLES = {
  PAIDONCE_API_KEY: "key-of-the-manual",
  PAIDONCE_METRICS_KEY: "metrics-key-of-the-manual",
  PAIDONCE_NOTIFY_SECRET: `whsec_${btoa("the manual's notice secret")}`,
  SUPPORT_PASSWORD: "support-password",
  ACCOUNTS_PASSWORD: "accounts-password",
  SMTP_URL: "smtps://user:password@mail.example",
  CHAT_WEBHOOK_URL: "https://chat.example/hook",
};

/** Gives each variable of an account the value that its simulator has for that setting. */
async function keysFor(account): Promise<Record<string, string>> {
  const create = STORE_NAMES.includes(account.provider) ? createStoreSimulator : createSimulator;
  const { settings } = await create(account.provider);
  const keys = {};
  for (const [setting, value] of Object.entries(account)) {
    const variable = /^\$\{(\w+)\}$/.exec(String(value))?.[1];
    const key = settings[setting];
    if (variable) keys[variable] = typeof key === "object" ? JSON.stringify(key) : String(key);
  }
  return keys;
}

describe("JSON blocks", () => {
  // An empty folder, so that no .env of the developer's is read.
  let folder: string;
  before(async () => {
    folder = await mkdtemp(join(tmpdir(), "paidonce-docs-"));
    process.chdir(folder);
  });
  after(async () => {
    process.chdir(ROOT);
    await rm(folder, { recursive: true });
  });

  for (const block of blocksIn("json")) {
    const isOutput = block.mark === "output";
    test(`${placeOf(block)} ${isOutput ? "is JSON" : "loads as a config"}`, async () => {
      const written = JSON.parse(block.code);
      if (isOutput) return assert.equal(typeof written, "object");
      const config = { publicUrl: "https://pay.shop.example", accounts: {}, ...written };
      Object.assign(process.env, VARIABLES, ...(await Promise.all(Object.values(config.accounts).map(keysFor))));
      await writeFile("paidonce.config.json", JSON.stringify(config));
      assert.deepEqual(Object.keys((await loadConfig()).accounts), Object.keys(config.accounts));
    });
  }
});
