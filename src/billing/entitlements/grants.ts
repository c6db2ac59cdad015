import { isDeepStrictEqual } from "node:util";
import type { Engine } from "../../core/engine/engine.ts";
import type { Sql } from "../../platform/database/database.ts";
import { toJson } from "../../platform/database/table.ts";
import type { Instant } from "../../platform/time.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";
import { GRANTS, reviewAccess } from "./access.ts";
import { endOf, type GrantRow } from "./rules.ts";

/** All that one purchase, subscription or membership grants now. */
export interface Grant {
  /** `membership`, or a provider's name. With `sourceId` and `mode`, it names the grant. */
  source: string;
  sourceId: string;
  /** A `test` grant counts only while no account is live. */
  mode: Mode;
  /** Naming another customer than last time moves the grant to them. */
  customerId: string;
  /** A name that it granted before and that is left out here ends now, so an empty list revokes it. */
  entitlements: {
    name: string;
    /** Null if it never ends. */
    until: Instant | null;
    /** Access lasts this much longer while a renewal is expected, so that one which is on time leaves no gap. */
    leewayMs?: number;
  }[];
}

// Advisory locks, since a new grant has no row to lock. In one order, so that they can't deadlock.
const LOCK = `
  select pg_advisory_xact_lock(key) from (
    select distinct hashtextextended('paidonce grant ' || name, 0) as key from unnest($1::text[]) name order by key) keys`;

const STORED = `
  select ${GRANTS.fields} from paidonce.grants
  where (source, source_id, mode) in (select * from unnest($1::text[], $2::text[], $3::text[]))`;

const WRITE = `${GRANTS.insert("$1")} on conflict (source, source_id, mode, name) do update
  set (customer_id, until, leeway_ms) = (excluded.customer_id, excluded.until, excluded.leeway_ms)`;

function keyOf({ source, sourceId, mode }: Grant | GrantRow): string {
  return `${source} ${mode} ${sourceId}`;
}

/**
 * The only way that access changes. Call it inside the transaction that made it true, after locking memberships and
 * orders. It is harmless to repeat. A start is announced in that transaction. An end is announced by a worker after
 * it, so a grant that takes over from another in the same transaction causes no notice, in whichever order they come.
 */
export async function setGrants(engine: Engine, tx: Sql, grants: Grant[]): Promise<void> {
  if (grants.length === 0) return;
  const latest = new Map(grants.map((grant) => [keyOf(grant), grant]));
  await tx.query(LOCK, [[...latest.keys()]]);
  const columns = (["source", "sourceId", "mode"] as const).map((field) => grants.map((grant) => grant[field]));
  const stored = await tx.query<GrantRow>(STORED, columns);
  const now = engine.clock.now();

  const rows = [...latest].flatMap(([key, { source, sourceId, mode, customerId, entitlements }]) => {
    const named = new Map<string, Pick<GrantRow, "until" | "leewayMs">>();
    for (const { name, until, leewayMs = 0 } of entitlements) {
      const other = named.get(name);
      if (!other || endOf(other) < endOf({ until, leewayMs })) named.set(name, { until, leewayMs });
    }
    for (const old of stored) {
      if (keyOf(old) === key && !named.has(old.name))
        named.set(old.name, { until: Math.min(endOf(old), now), leewayMs: 0 });
    }
    return [...named].map(([name, term]): GrantRow => ({ source, sourceId, mode, customerId, name, ...term }));
  });
  if (rows.every((row) => stored.some((old) => isDeepStrictEqual(old, row)))) return;
  await tx.query(WRITE, [toJson(rows)]);
  const customerIds = [...stored, ...rows].map(({ customerId }) => customerId);
  await reviewAccess(engine, tx, customerIds, { mayEnd: false });
}
