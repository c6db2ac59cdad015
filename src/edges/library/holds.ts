// A process with no workers sends no heartbeat for its settings, so it holds them instead. On a serverless host it may be
// silent for hours, which says nothing. So the hold of one that makes orders lasts until orders are made without them.
import { type DutyKind, dutiesOf, HEARTBEAT_MS, readDutyId } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { timestamp } from "../../platform/database/table.ts";
import type { Instant } from "../../platform/time.ts";

/** What a caller wants the engine for, where that says what kind of process this is. */
export type Purpose = "work" | "order";

/** Long enough for a process that is still running to renew it. */
const HOLD_MS = 2 * HEARTBEAT_MS;

/** A process that is only asked to work now and then holds its settings again before they would go missing. */
const WORKED_LATELY_MS = 3 * HEARTBEAT_MS;

/** Rules for the whole shop. The other duties are only work, of which a process with no workers does none. */
const HELD: DutyKind[] = ["confirm", "payloadDays", "duplicateHours"];

// A setting may have been dropped while this process was silent. Confirming by hand takes no worker, so to have that
// setting is to attend to it.
const HOLD = `
  insert into paidonce.duties as t (id, due_at, held_until)
  select id, ${timestamp("$3")}, coalesce(${timestamp("$2")}, 'infinity') from unnest($1::text[]) id order by id
  on conflict (id) do update set held_until = greatest(t.held_until, excluded.held_until),
    missing = t.missing and t.id <> 'confirm:manual'`;

// Orders that were paid up to now could have been confirmed by hand, and `due_at` says until when that was so.
const END_HOLDS = `
  update paidonce.duties set held_until = ${timestamp("$4")},
    due_at = case when id = 'confirm:manual' then greatest(due_at, ${timestamp("$3")}) else due_at end
  where id = any(array(
    select id from paidonce.duties where held_until = 'infinity' and (id = any($1)) = $2 order by id for no key update))`;

/** Gives the step to await before each use of the engine. It writes about once a minute. */
export function settingHolder(
  openedAt: Instant,
  isResident: () => boolean,
): (engine: Engine, purpose?: Purpose) => Promise<void> | undefined {
  let workedAt = -Infinity;
  let holdsForOrders = false;
  let heldAt = openedAt;
  let orderedAt = -Infinity;

  const hasWorkers = (now: Instant): boolean => isResident() || now - workedAt < WORKED_LATELY_MS;

  const endHolds = (engine: Engine, whose: "ours" | "others", now: Instant): Promise<unknown> =>
    engine.db.query(END_HOLDS, [dutiesOf(engine), whose === "ours", now, now + HOLD_MS]);

  async function hold(engine: Engine, until: Instant | null): Promise<void> {
    const ids = dutiesOf(engine).filter((id) => HELD.includes(readDutyId(id)[0]));
    if (ids.length > 0) await engine.db.query(HOLD, [ids, until, engine.clock.now()]);
  }

  async function step(engine: Engine, purpose: Purpose | undefined, now: Instant): Promise<void> {
    if (purpose === "work") {
      await endHolds(engine, "ours", now);
      holdsForOrders = false;
    } else if (purpose === "order") {
      holdsForOrders = !hasWorkers(now);
      if (holdsForOrders) await hold(engine, null);
      await endHolds(engine, "others", now);
      heldAt = orderedAt = now;
    } else {
      await hold(engine, now + HOLD_MS);
      heldAt = now;
    }
  }

  function isDue(purpose: Purpose | undefined, now: Instant): boolean {
    if (purpose === "work") return holdsForOrders;
    if (purpose === "order") return now - orderedAt >= HEARTBEAT_MS;
    return !hasWorkers(now) && now - heldAt >= HEARTBEAT_MS;
  }

  const underWay = new Map<Purpose | undefined, Promise<void>>();
  return (engine, purpose) => {
    const now = engine.clock.now();
    if (purpose === "work") workedAt = now;
    if (!isDue(purpose, now)) return undefined;
    // A caller may be holding the last of the app's connections.
    return underWay.getOrInsertComputed(purpose, () =>
      engine.db.unqueued(() => step(engine, purpose, now)).finally(() => underWay.delete(purpose)),
    );
  };
}
