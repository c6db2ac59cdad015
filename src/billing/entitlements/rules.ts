import type { Entitlement } from "../../core/shapes/entitlements.ts";
import { bigint, nullable, oneOf, type RowOf, text, time } from "../../platform/columns.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";

export const GRANT_COLUMNS = {
  fixed: {
    source: text,
    sourceId: text,
    mode: oneOf<Mode>(),
    name: text,
    customerId: text,
    until: nullable(time),
    leewayMs: bigint,
  },
};
export interface GrantRow extends RowOf<typeof GRANT_COLUMNS> {}

/** What the shop was last told of one entitlement. `starts` counts the times that access began. */
export interface Told extends Entitlement {
  starts: number;
}

export function endOf({ until, leewayMs }: Pick<GrantRow, "until" | "leewayMs">): Instant {
  return until === null ? Infinity : until + leewayMs;
}

/** For each name, the grant that lasts longest. */
function longest(grants: GrantRow[]): GrantRow[] {
  return [...Map.groupBy(grants, ({ name }) => name).values()].map((same) =>
    same.reduce((best, grant) => (endOf(grant) > endOf(best) ? grant : best)),
  );
}

/** One answer for each name among one customer's grants. */
export function entitlementsOf(grants: GrantRow[], now: Instant): Entitlement[] {
  return longest(grants).map((grant) => {
    const { name, source } = grant;
    const paidUntil = Math.max(...grants.filter((each) => each.name === name).map(({ until }) => until ?? Infinity));
    // Leeway shows only once it is being used, so that `until` is never in the past while access lasts.
    const until = paidUntil > now ? paidUntil : endOf(grant);
    return { name, active: until > now, until: until === Infinity ? null : isoTime(until), source };
  });
}

export interface Review {
  /** Entitlements that have started or ended since the shop last heard. */
  news: Told[];
  told: Told[];
  dueAt: Instant | null;
}

/** Compares one customer's grants with what the shop was told. Without `mayEnd`, an end is left due for later. */
export function review(grants: GrantRow[], before: Told[], now: Instant, mayEnd: boolean): Review {
  const current = new Map(entitlementsOf(grants, now).map((each) => [each.name, each]));
  const told = new Map(before.map((each) => [each.name, each]));
  const news: Told[] = [];
  let dueAt = Math.min(...longest(grants).flatMap((grant) => (endOf(grant) > now ? endOf(grant) : [])));
  for (const was of before) {
    if (!was.active || current.get(was.name)?.active) continue;
    // If the grant moved to another customer, `current` lacks it, so it is reported as ending now.
    if (mayEnd) news.push({ ...was, active: false, until: isoTime(now), ...current.get(was.name) });
    else dueAt = now;
  }
  for (const entitlement of current.values()) {
    const was = told.get(entitlement.name);
    if (entitlement.active && !was?.active) news.push({ ...entitlement, starts: (was?.starts ?? 0) + 1 });
  }
  for (const each of news) told.set(each.name, each);
  return { news, told: [...told.values()], dueAt: dueAt === Infinity ? null : dueAt };
}
