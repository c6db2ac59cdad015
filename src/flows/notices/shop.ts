import { createHmac } from "node:crypto";
import pLimit from "p-limit";
import { dutyId } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type ClaimedNotice, SHOP } from "../../core/records/notices.ts";
import type { NoticeType } from "../../core/rules/draft.ts";
import type { HandledNotice } from "../../core/shapes/notices.ts";
import type { Transaction } from "../../platform/database/database.ts";
import { MINUTE, SECOND, within } from "../../platform/time.ts";
import type { Destination } from "./deliver.ts";
import { assertTaken } from "./failures.ts";
import { type Marker, markerFor } from "./once.ts";

/** What the Standard Webhooks specification suggests. */
const ENDPOINT_TIMEOUT_MS = 15 * SECOND;

/** A handler that takes longer is taken to have hung, so that it can't hold its order's notices for ever. */
const HANDLER_TIMEOUT_MS = MINUTE;

/** The shop's handlers, then its `notify` address. Null where this process has neither. */
export function shopDestination(engine: Engine): Destination | null {
  if (!engine.settings.on && engine.settings.notify === undefined) return null;
  const notify = engine.settings.notify || undefined;
  const keys = notify?.secret.map((secret) => Buffer.from(secret.replace(/^whsec_/, ""), "base64")) ?? [];
  const runHandler = handlerRunner(engine);

  return {
    name: SHOP,
    concurrency: 32,
    async send(notice) {
      const [handling, posting] = [dutyId("on", notice.type), dutyId("notify", notice.type)];
      if (!notice.handled && notice.elsewhere?.[handling] !== undefined) return { leftFor: handling };
      if (!notice.handled) await runHandler(notice);
      // Stored even if the delivery fails, so that an endpoint which is down doesn't run the handler again.
      notice.handled = true;
      if (notice.elsewhere?.[posting] !== undefined) return { leftFor: posting };
      if (!notify?.types.includes(notice.type as NoticeType)) return;
      const { id, body } = notice;
      const seconds = String(Math.floor(engine.clock.now() / SECOND));
      const signatures = keys.map(
        (key) => `v1,${createHmac("sha256", key).update(`${id}.${seconds}.${body}`).digest("base64")}`,
      );
      const headers = {
        "content-type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": seconds,
        "webhook-signature": signatures.join(" "),
      };
      const response = await engine.network({ method: "POST", url: notify.url, headers, body }, ENDPOINT_TIMEOUT_MS);
      assertTaken("the notice endpoint", response);
    },
  };
}

function handlerRunner(engine: Engine): (notice: ClaimedNotice) => Promise<void> {
  const { db, clock, settings } = engine;
  // Handlers may call the library from inside their transactions, which needs connections of its own.
  const slots = Math.max(Math.floor((db.pool.options?.max ?? 10) / 2) - 1, 1);
  const limit = pLimit(slots);
  // Retries may not take every slot, so that handlers which hang at each try can't block newer orders.
  const limitRetries = pLimit(Math.max(slots - 1, 1));

  const commitOnce = ({ mark }: Marker, work: (tx: Transaction) => unknown): Promise<void> =>
    db.lend(clock, async (tx, client) => {
      if (await mark(tx)) await work(client);
    });

  return async ({ id, type, body, tries }) => {
    const handler = settings.on?.[type as NoticeType] as ((notice: HandledNotice) => unknown) | undefined;
    if (!handler) return;
    const marker = markerFor(engine, id);
    let committing: Promise<void> | undefined;
    const transaction = (work: (tx: Transaction) => unknown): Promise<void> => {
      if (committing) throw new Error("A handler may call transaction() once. Put all its statements in that call.");
      const inTurn = (): Promise<void> => limit(commitOnce, marker, work);
      committing = tries > 1 ? limitRetries(inTurn) : inTurn();
      committing.catch(() => {}); // Awaited below, even if the handler forgets to or swallows its error.
      return committing;
    };
    const { timestamp: at, data } = JSON.parse(body);
    try {
      await within(clock, HANDLER_TIMEOUT_MS, "the handler", async () => {
        await handler({ ...data, id, type, timestamp: at, transaction, once: marker.once });
        await committing;
        await marker.assertCommitted();
      });
    } finally {
      // A transaction has a time limit of its own. One that waited behind hung ones keeps its turn, and none pile up.
      await committing?.catch(() => {});
    }
  };
}
