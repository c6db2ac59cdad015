import pg from "pg";
import type { Engine } from "../../core/engine/engine.ts";
import { batcher } from "../../platform/batcher.ts";
import { type Database, isDirect } from "../../platform/database/database.ts";
import { SECOND } from "../../platform/time.ts";

// Hints let a process without workers wake one that has them. They only save a poll, so their failures don't matter.
const CHANNEL = "paidonce_wake";

export function hintSender(db: Database): { send(worker: string): void; flushed(): Promise<void> } {
  const waiting = new Set<string>();
  const flush = batcher<null, void>({
    sizeMax: Infinity,
    async run() {
      const workers = [...waiting];
      waiting.clear();
      if (workers.length > 0)
        await db.query(`select pg_notify('${CHANNEL}', unnest($1::text[]))`, [workers]).catch(() => {});
      return [];
    },
  });
  return {
    send(worker) {
      // With the app's own pool no hint is sent, so that hints never take the app's connections.
      if (db.url === undefined || waiting.has(worker)) return;
      waiting.add(worker);
      void flush(null);
    },
    flushed: () => flush(null),
  };
}

export function listenForHints(
  { db }: Engine,
  wake: (worker: string) => void,
): { keepListening(): Promise<void>; stop(): Promise<void> } {
  let listener: pg.Client | undefined;
  let isPooled = false;
  const stop = async (): Promise<void> => {
    const client = listener;
    listener = undefined;
    await client?.end().catch(() => {});
  };
  return {
    stop,
    async keepListening() {
      if (listener || isPooled || db.url === undefined) return;
      const client = new pg.Client({
        connectionString: db.url,
        connectionTimeoutMillis: SECOND,
        query_timeout: SECOND,
        keepAlive: true,
      });
      listener = client;
      client.on("notification", ({ payload = "" }) => wake(payload));
      client.on("error", () => listener === client && stop());
      try {
        await client.connect();
        // Behind a pooler, LISTEN would stay on a connection that other clients get next, and we would hear nothing.
        isPooled = !(await isDirect(client, SECOND));
        await (isPooled ? stop() : client.query(`listen ${CHANNEL}`));
      } catch {
        await stop();
      }
    },
  };
}
