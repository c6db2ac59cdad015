import { loadConfig } from "../edges/config/load.ts";
import { createPayments, type Payments } from "../edges/create-payments.ts";
import { PAGE_SIZE_MAX, type Page } from "../platform/database/pages.ts";
import { SECOND, systemClock } from "../platform/time.ts";
import { orPrivateDatabase } from "./database.ts";
import type { CommonOptions } from "./options.ts";

/** How long closing may take. The command's work is committed, so only a shop's hung handler can delay it. */
const CLOSE_MS = 2 * SECOND;

/** Opens the configured installation for one command. No worker runs unless the command runs it. */
export async function withPayments<Result>(
  { config }: CommonOptions,
  work: (payments: Payments) => Promise<Result>,
): Promise<Result> {
  const options = await loadConfig(config);
  const payments = createPayments({ ...options, database: await orPrivateDatabase(options.database) });
  try {
    return await work(payments);
  } finally {
    await Promise.race([payments.stop(), systemClock.sleep(CLOSE_MS)]);
  }
}

/** Reads a list to its end. */
export async function everyRow<Row>(
  read: (page: { cursor: string | undefined; limit: number }) => Promise<Page<Row>>,
): Promise<Row[]> {
  const rows: Row[] = [];
  let cursor: string | undefined;
  do {
    const { data, next } = await read({ cursor, limit: PAGE_SIZE_MAX });
    rows.push(...data);
    cursor = next ?? undefined;
  } while (cursor);
  return rows;
}
