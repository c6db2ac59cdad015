import { dropsDuty, dutiesOf, dutyId, HEARTBEAT_MS, readDutyId } from "../../core/engine/duties.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type QueueWorker, queueWorker } from "../../core/engine/worker.ts";
import { clearCase, raiseCase } from "../../core/records/cases.ts";
import { SHOP } from "../../core/records/notices.ts";
import type { Problem } from "../../core/rules/cases.ts";
import { BUYER } from "../../core/settings/destinations.ts";
import { holdOrdersLeftByHand, wakeWaitingOrders } from "../../flows/orders/waiting.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { instant, timestamp } from "../../platform/database/table.ts";
import { type Instant, MINUTE } from "../../platform/time.ts";

interface Duty extends Leased {
  id: string;
  address: string | null;
  dueAt: Instant;
  missedAt: Instant | null;
  missing: boolean;
  /** A process with no workers has it in its settings. */
  held: boolean;
}

/**
 * Outlasts a restart, and a deploy that starts its processes one by one. It counts from when another process first
 * noticed, so that time in which nothing ran at all is not held against whichever process comes up last.
 */
const ABSENCE_MS = 3 * MINUTE;

const QUEUE = new Queue<Duty>(`
  update paidonce.duties t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.duties t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1)
      and (t.id = any($3) or t.watch_at <= $1)
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries, t.address, ${instant("t.due_at")} as "dueAt",
    ${instant("t.missed_at")} as "missedAt", t.missing,
    t.held_until > $1 as held`);

const RELEASED = "lease = null, leased_until = null, tries = 0";

const HEARTBEAT = `
  update paidonce.duties set due_at = ${timestamp("$3")}, watch_at = ${timestamp("$4")}, missed_at = null, missing = false, ${RELEASED}
  where id = any($1) and lease = $2`;

const RECORD_MISSED = `
  update paidonce.duties set watch_at = ${timestamp("$3")}, missed_at = ${timestamp("$4")}, missing = $5, ${RELEASED}
  where id = $1 and lease = $2`;

const DROP = `delete from paidonce.duties where id = $1 and lease = $2 and held_until <= ${timestamp("$3")} returning 1`;

const BRING_BACK_NOTICES = `
  update paidonce.notices set waits_for = null, due_at = ${timestamp("$2")} where id = any(array(
    select id from paidonce.notices where waits_for = any($1) and status = 'pending' for no key update skip locked))`;

const WITHHOLD_NOTICES = `
  update paidonce.notices set status = 'withheld', due_at = null, lease = null, leased_until = null
  where destination = $1 and due_at is not null`;

const ON_ITS_CARDS =
  "ended_at is null and card_id in (select id from paidonce.cards where account_id = $1 and removed_at is null)";

const WAKE_MEMBERSHIPS = `
  update paidonce.memberships set due_at = ${timestamp("$2")} where due_at > ${timestamp("$2")} and ${ON_ITS_CARDS}`;

const ACCOUNT_QUEUES = ["events", "operations", "attempts", "payments", "purchases", "cards"];

const ACCOUNT_WORK = `
  select name, array_remove(array[
    ${ACCOUNT_QUEUES.map((table) => `(select '${table}' from paidonce.${table} where account_id = $1 and due_at is not null limit 1)`).join(", ")},
    (select 'memberships' from paidonce.memberships where ${ON_ITS_CARDS} limit 1)], null) as waiting
  from paidonce.accounts
  -- A staging copy is not meant to have the live shop's accounts.
  where id = $1 and (mode = 'test' or (select stage <> 'staging' from paidonce.installation))`;

const NOTICES_WAIT = `
  select from paidonce.notices
  where destination = $1 and due_at is not null and type = coalesce($2, type) and ($3 or handled_at is null) limit 1`;

/** Sends the heartbeat for this process's duties, and checks on duties whose heartbeat is overdue. */
export function dutyWorker(engine: Engine): QueueWorker {
  const ours = dutiesOf(engine);
  return queueWorker(engine, {
    name: "duties",
    queue: QUEUE,
    values: [ours],
    sizeMax: 200,
    batchesMax: 1,
    async work(duties) {
      const { own = [], others = [] } = Object.groupBy(duties, ({ id }) => (ours.includes(id) ? "own" : "others"));
      if (own.length > 0) await sendHeartbeat(engine, own);
      for (const duty of others) await checkMissed(engine, duty);
      if (duties.some(({ id }) => readDutyId(id)[0] === "confirm"))
        await wakeWaitingOrders(engine.db, engine.clock.now());
    },
  });
}

function caseAbout(id: string): Pick<Problem, "kind" | "about"> {
  return { kind: readDutyId(id)[0] === "account" ? "account_missing" : "setting_missing", about: id };
}

async function sendHeartbeat(engine: Engine, duties: Duty[]): Promise<void> {
  const { db, clock } = engine;
  for (const { id } of duties.filter(({ missing }) => missing)) {
    const [kind, subject] = readDutyId(id);
    // Their cards can be charged again.
    if (kind === "account") await db.plainTransaction((tx) => tx.query(WAKE_MEMBERSHIPS, [subject, clock.now()]));
    await clearCase(engine, caseAbout(id));
  }
  const now = clock.now();
  const ids = duties.map(({ id }) => id);
  await db.query(HEARTBEAT, [ids, duties[0]?.lease, now + HEARTBEAT_MS, now + 2 * HEARTBEAT_MS]);
  await db.query(BRING_BACK_NOTICES, [ids, now]);
}

async function checkMissed(engine: Engine, duty: Duty): Promise<void> {
  const now = engine.clock.now();
  const needsNoWorker = duty.id === dutyId("confirm", "manual");
  const missedAt = duty.held && needsNoWorker ? null : (duty.missedAt ?? now);
  const missing = missedAt !== null && now - missedAt >= ABSENCE_MS;
  if (missing && !duty.held && dropsDuty(engine, duty)) return drop(engine, duty);
  // The case opens one check after the duty is marked missing, because a heartbeat closes it only if it finds that mark.
  if (duty.missing) {
    const problem = await problemOf(engine, duty.id);
    await (problem ? raiseCase(engine, { ...caseAbout(duty.id), ...problem }) : clearCase(engine, caseAbout(duty.id)));
  }
  const watchAt = missing && !duty.missing ? now : now + HEARTBEAT_MS;
  await engine.db.query(RECORD_MISSED, [duty.id, duty.lease, watchAt, missedAt, missing]);
}

async function drop(engine: Engine, { id, lease, dueAt }: Duty): Promise<void> {
  const [kind, subject] = readDutyId(id);
  if (kind === "confirm" && subject === "manual") await holdOrdersLeftByHand(engine, dueAt);
  await clearCase(engine, caseAbout(id));
  await engine.db.plainTransaction(async (tx) => {
    const now = engine.clock.now();
    if ((await tx.query(DROP, [id, lease, now])).length === 0) return;
    if (kind === "confirm") await wakeWaitingOrders(tx, now);
    else if (kind === "send") await tx.query(WITHHOLD_NOTICES, [subject]);
    else await tx.query(BRING_BACK_NOTICES, [[id], now]);
  });
  engine.log.info({ duty: id }, "a setting was dropped for every process");
}

/** Undefined while no work waits for the duty. Orders that wait for `confirm` have cases of their own. */
async function problemOf({ db, accounts }: Engine, id: string): Promise<Omit<Problem, "kind" | "about"> | undefined> {
  const [kind, subject] = readDutyId(id);
  const ifNoticesWait = async (values: unknown[], setting: string, off: string): ReturnType<typeof problemOf> => {
    if ((await db.query(NOTICES_WAIT, values)).length === 0) return undefined;
    const summary = `Notices are waiting, because no process that runs workers has ${setting}: give it to one, or set \`${off}\` if it was dropped on purpose.`;
    return { summary, evidence: { setting: id } };
  };
  switch (kind) {
    case "on":
      return ifNoticesWait([SHOP, subject, false], `a handler for ${subject}`, `on: { "${subject}": false }`);
    case "notify":
      return ifNoticesWait([SHOP, subject, true], `${subject} among its \`notify\` types`, "notify: false");
    case "send": {
      const setting = subject === BUYER ? "email" : "alerts";
      return ifNoticesWait([subject, null, true], `\`${setting}\``, `${setting}: false`);
    }
    case "account": {
      const [account] = await db.snapshot((tx) =>
        tx.query<{ name: string; waiting: string[] }>(ACCOUNT_WORK, [subject]),
      );
      if (!account?.waiting.length) return undefined;
      const summary =
        accounts.setAsideFor(Number(subject))?.why ??
        `Work is waiting on the account "${account.name}", but no process that runs workers has that merchant's key: put it in their config, under any name.`;
      return { summary, accountId: Number(subject), evidence: { waiting: account.waiting.join(", ") } };
    }
    default:
      return undefined;
  }
}
