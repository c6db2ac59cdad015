import { loadConfig } from "../config/load.ts";
import { createPayments, type Payments } from "../create-payments.ts";
import { orPrivateDatabase } from "./database.ts";
import type { CommonOptions } from "./options.ts";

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
    await payments.stop();
  }
}
