import { expect, onTestFinished } from "vitest";
import { audit as auditOf } from "../../src/backoffice/audit/audit.ts";
import { NOTICE_TYPES } from "../../src/core/rules/draft.ts";
import { createSandbox, type HeardNotice, type SandboxOptions } from "../../src/kit/testing/index.ts";
import { Database } from "../../src/platform/database/database.ts";
import { systemNetwork } from "../../src/platform/network.ts";
import { createDatabase } from "./database.ts";

export { adapterFor } from "../../src/kit/testing/index.ts";

export const API_KEY = "test-api-key-0123456789";

export interface WorldOptions extends SandboxOptions {
  /** Every test ends with an audit of its database. Set this to false where the test damages the data on purpose. */
  audit?: boolean;
}

async function expectSoundData(url: string) {
  const db = new Database(url, { debug() {}, info() {}, warn() {}, error() {} });
  const { violations } = await auditOf({ db }).finally(() => db.close());
  expect(violations, "the closing audit").toEqual([]);
}

/**
 * The package's own sandbox, on a new database of the run's PostgreSQL, and closed when the test ends.
 * No worker runs by itself: `settle` and `pass` do the work that is due.
 */
export async function createWorld({ audit = true, ...options }: WorldOptions) {
  const heard: HeardNotice[] = [];
  const defaultHandlers = Object.fromEntries(NOTICE_TYPES.map((type) => [type, (notice) => void heard.push(notice)]));
  const sandbox = await createSandbox({
    database: await createDatabase({ migrated: true }),
    apiKeys: [API_KEY],
    // Notices keep the engine's own signatures, which the sandbox would otherwise renew.
    network: systemNetwork,
    ...options,
    on: { ...defaultHandlers, ...options.on },
  });
  onTestFinished(async () => {
    await sandbox.close();
    if (audit) await expectSoundData(sandbox.database);
  });
  // `publicUrl` may be an address that nothing serves.
  for (const each of Object.values(sandbox.simulators)) each.webhookUrl = `${sandbox.url}/webhooks/${each.provider}`;

  return {
    ...sandbox,
    /** Every notice that a default handler took. */
    heard,
    heardOf: (order: { id: string }) => heard.filter((notice) => notice.order?.id === order.id).map(({ type }) => type),
  };
}

export type World = Awaited<ReturnType<typeof createWorld>>;
