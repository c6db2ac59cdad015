import type { Payments } from "../edges/create-payments.ts";
import { MINUTE, SECOND, systemClock } from "../platform/time.ts";
import { printNote } from "./output.ts";

/** How long one batch of notices may take. A shop that is up needs far less. */
const ROUND_MS = 5 * SECOND;
const ALL_ROUNDS_MS = MINUTE;

/**
 * Offers the shop the notices that are due, for a host where no `serve` runs. Whatever the shop refuses or is slow
 * with stays queued under its id. A call that is given up on ends with the process, and its lease then lapses.
 */
export async function offerNotices(payments: Payments): Promise<void> {
  const workers = (await payments.workers()).filter(({ name }) => name.startsWith("notices:"));
  const deadline = systemClock.now() + ALL_ROUNDS_MS;
  await Promise.all(
    workers.map(async (worker) => {
      let sent: number | undefined;
      do sent = await Promise.race([worker.runOnce(), systemClock.sleep(ROUND_MS).then(() => undefined)]);
      while (sent && systemClock.now() < deadline);
    }),
  );
  if (workers.length === 0 || (await payments.notices.list({ status: "pending", limit: 1 })).data.length === 0) return;
  const until = (await payments.isPaused()) ? "`paidonce resume`" : "`paidonce serve` or the next sweep";
  printNote(`Some notices are not delivered yet. They are kept for ${until}.`);
}
