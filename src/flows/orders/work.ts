import pLimit from "p-limit";
import { SHOP_CONFIRMATION } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type QueueWorker, queueWorker, type Retry, workOnEach } from "../../core/engine/worker.ts";
import { type Change, changeRecords } from "../../core/records/change.ts";
import { loadRecords, recordBytes } from "../../core/records/load.ts";
import { orderView } from "../../core/records/views.ts";
import { orderOf } from "../../core/rules/draft.ts";
import { recordCheck } from "../../core/rules/order-status.ts";
import type { OrderRecord } from "../../core/rules/record.ts";
import type { ConfirmCheck } from "../../core/settings/options.ts";
import { batcher } from "../../platform/batcher.ts";
import { required } from "../../platform/collections.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { messageOf } from "../../platform/errors.ts";
import { MINUTE, SECOND, within } from "../../platform/time.ts";

interface DueOrder extends Leased {
  id: string;
  awaitsCheck: boolean;
  isPending: boolean;
}

// The shop's check may reserve stock, so it is outgoing work, and only a process that has it takes those orders.
// Once the shop no longer confirms by a check, any process may take them.
// It takes no more orders once they come to 4 MB, as the whole batch is held in memory.
const QUEUE = new Queue<DueOrder>(`
  update paidonce.orders t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select id from (select id, sum(bytes) over (rows unbounded preceding) - bytes as bytes_before from (
      select t.id, ${recordBytes("t")} as bytes from paidonce.orders t
      where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1)
        and (not t.awaits_check or ($3 or ${SHOP_CONFIRMATION} <> 'check')
          and (select paused_at is null from paidonce.installation where one_row))
      order by t.due_at limit $2 for no key update skip locked) due) summed
    where bytes_before < 4 * 1024 * 1024))
  returning t.id, t.lease, t.tries, t.awaits_check as "awaitsCheck", t.status = 'pending' as "isPending"`);

const RETRY: Retry<DueOrder> = {
  firstMs: SECOND,
  longestMs: 10 * MINUTE,
  level: "warn",
  message: "an order will be tried again",
  logged: ({ id }) => ({ orderId: id }),
};

/** About two hours. After that a person should know that a paid order is not shipping. */
const CHECK_TRIES_MAX = 20;

const CHECK_TIMEOUT_MS = MINUTE;

/** Runs the shop's check on paid orders, and runs the rules on orders that are due to expire or to refund a duplicate. */
export function orderWorker(engine: Engine): QueueWorker {
  const { db, clock, settings } = engine;
  const check = typeof settings.confirm === "function" ? settings.confirm : undefined;
  const limit = pLimit(16);
  const change = batcher({
    sizeMax: 200,
    run: (changes: Change<void>[]) => changeRecords<Change<void>, void>(engine, changes),
  });

  async function refusalOf(run: ConfirmCheck, record: OrderRecord, tries: number): Promise<string | null> {
    try {
      await engine.links.keepFresh();
      const answer = await within(clock, CHECK_TIMEOUT_MS, "the check", async () => run(orderView(engine, record)));
      if (answer === true) return null;
      if (typeof answer?.refuse === "string") return answer.refuse.slice(0, 500);
      throw new Error("the check must return true or { refuse: reason }");
    } catch (error) {
      if (tries < CHECK_TRIES_MAX) throw error;
      return `it kept failing (${messageOf(error).slice(0, 500)})`;
    }
  }

  return queueWorker(engine, {
    name: "orders",
    queue: QUEUE,
    values: [check !== undefined],
    sizeMax: 200,
    async work(orders) {
      const records = await loadRecords(
        db,
        orders.flatMap(({ id, awaitsCheck }) => (awaitsCheck ? [{ orderId: id }] : [])),
      );
      await workOnEach(engine, QUEUE, orders, RETRY, async (order) => {
        const key = { orderId: order.id };
        if (check && order.awaitsCheck) {
          const record = required(records.get(order.id), "the order");
          const refusal = await limit(refusalOf, check, record, order.tries);
          await change({
            key,
            cause: { cause: "shop" },
            rule: (draft) => recordCheck(draft, orderOf(record), refusal),
          });
        } else await change({ key, cause: { cause: order.isPending ? "expiry" : "engine" }, rule: () => {} });
      });
    },
  });
}
