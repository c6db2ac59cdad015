// A duty is something that a process does for the whole shop. Duties are stored, so that a process which lacks one
// leaves its work to one that has it. Leaving a setting out therefore never turns it off: the shop has to say so.
import { timestamp, toJson } from "../../platform/database/table.ts";
import { invalidFields } from "../../platform/errors.ts";
import { MINUTE } from "../../platform/time.ts";
import { NOTICE_TYPES, type NoticeType } from "../rules/draft.ts";
import { BUYER, noticeTypeOf, OPERATORS_CHAT, OPERATORS_EMAIL } from "../settings/destinations.ts";
import { messageSetting } from "../settings/mail.ts";
import { MESSAGE_NAMES } from "../settings/mail-wording.ts";
import { cachedPer, type Engine } from "./engine.ts";

export type DutyKind = "on" | "notify" | "confirm" | "account" | "send" | "payloadDays" | "duplicateHours";

export function dutyId(kind: DutyKind, subject: string | number): string {
  return `${kind}:${subject}`;
}

export function readDutyId(id: string): [kind: DutyKind, subject: string] {
  return id.split(":") as [DutyKind, string];
}

/** How often a process sends a heartbeat to say that it still has its duties. */
export const HEARTBEAT_MS = MINUTE;

/** SQL for how the shop confirms a paid order now. */
export const SHOP_CONFIRMATION = `(
  select case when count(*) = 0 then 'automatic' when bool_and(missing) then 'unattended'
    when bool_or(id = 'confirm:manual' and not missing) then 'manual' else 'check' end
  from paidonce.duties where id in ('confirm:check', 'confirm:manual'))`;

/** SQL for an array of the accounts that some process has the keys for. */
export const ATTENDED_ACCOUNTS = `array(
  select split_part(id, ':', 2)::int from paidonce.duties where id like 'account:%' and not missing)`;

/** SQL for the longest `payloadDays` that a process has been given, or else the default. */
export const PAYLOAD_DAYS = `(select coalesce(max(split_part(id, ':', 2)::int), 90) from paidonce.duties where id like 'payloadDays:%')`;

/** SQL for the longest `refundDuplicatesAfterHours` that a process has been given, or else the default. Null for never. */
export const DUPLICATE_HOURS = `(
  select case when bool_or(id = 'duplicateHours:false') is not true
    then coalesce(max(nullif(split_part(id, ':', 2), 'false')::float8), 24) end
  from paidonce.duties where id like 'duplicateHours:%')`;

/** Handlers that only watch, as the sandbox's do. No notice waits for the process that has one. */
export const WATCHERS = new WeakSet<object>();

/** This process's duties. */
export const dutiesOf = cachedPer(({ settings, accounts }: Engine): string[] => {
  const { on, notify, confirm, email, alerts, payloadDays, refundDuplicatesAfterHours: hours } = settings;
  const ways = alerts || {};
  const sends = { [BUYER]: email, [OPERATORS_EMAIL]: ways.email, [OPERATORS_CHAT]: ways.webhookUrl };
  return [
    ...NOTICE_TYPES.filter((type) => on?.[type] && !WATCHERS.has(on[type])).map((type) => dutyId("on", type)),
    ...(notify ? [...new Set(notify.types)].map((type) => dutyId("notify", type)) : []),
    ...(confirm && confirm !== "automatic" ? [dutyId("confirm", confirm === "manual" ? confirm : "check")] : []),
    ...accounts.all.map(({ id }) => dutyId("account", id)),
    ...Object.entries(sends).flatMap(([name, setting]) => (setting ? dutyId("send", name) : [])),
    ...(payloadDays ? [dutyId("payloadDays", payloadDays)] : []),
    ...(hours === undefined ? [] : [dutyId("duplicateHours", String(hours))]),
  ];
});

/** The address may hold a password, so only its hash is stored. */
function addressOf({ ids, settings: { notify } }: Engine): string | null {
  if (!notify) return null;
  // A new password is not a new address.
  const { origin, pathname, search } = new URL(notify.url);
  return ids.derive("key", "notify", origin + pathname + search);
}

/** Whether these settings turn the duty off for the whole shop, as opposed to just leaving it out. */
export function dropsDuty(engine: Engine, { id, address }: { id: string; address: string | null }): boolean {
  const { on, notify, confirm, email, alerts, payloadDays, refundDuplicatesAfterHours } = engine.settings;
  const [kind, subject] = readDutyId(id);
  switch (kind) {
    case "on":
      return on?.[subject as NoticeType] === false;
    case "notify":
      // A duty stored with another address may be another app's, so this app's settings don't turn it off.
      return notify === false || (notify !== undefined && address === addressOf(engine));
    case "confirm":
      return confirm !== undefined;
    case "send":
      return (subject === BUYER ? email : alerts) !== undefined;
    case "payloadDays":
      return payloadDays !== undefined;
    case "duplicateHours":
      return refundDuplicatesAfterHours !== undefined;
    case "account":
      return false;
  }
}

const REGISTER = `
  insert into paidonce.duties as t (id, address, due_at, watch_at)
  select id, case when id like 'notify:%' then $2 end, ${timestamp("$3")}, ${timestamp("$4")} from unnest($1::text[]) id order by id
  on conflict (id) do update set address = excluded.address where t.address is distinct from excluded.address`;

export async function registerDuties(engine: Engine): Promise<void> {
  const now = engine.clock.now();
  await engine.db.query(REGISTER, [dutiesOf(engine), addressOf(engine), now + HEARTBEAT_MS, now + 2 * HEARTBEAT_MS]);
}

/**
 * Keeps in the database which notices are wanted, so that a process without these settings still writes them.
 * Leaving a setting out changes nothing there, and `false` turns it off for every process.
 */
export async function registerDestinations({ db, settings }: Pick<Engine, "db" | "settings">): Promise<void> {
  const { email, alerts } = settings;
  const wanted: Record<string, string[]> = {};
  if (email !== undefined)
    wanted[BUYER] = MESSAGE_NAMES.filter((name) => messageSetting(email, name)).map(noticeTypeOf);
  if (alerts !== undefined) {
    const ways = alerts || {};
    if (ways.email && !email)
      throw invalidFields("invalid_config", [{ field: "alerts.email", message: "needs `email`, to be sent through" }]);
    wanted[OPERATORS_EMAIL] = ways.email ? ["case.opened"] : [];
    wanted[OPERATORS_CHAT] = ways.webhookUrl ? ["case.opened"] : [];
  }
  if (Object.keys(wanted).length === 0) return;
  await db.query(
    `insert into paidonce.destinations (name, types) select key, value from jsonb_each($1)
     on conflict (name) do update set types = excluded.types`,
    [toJson(wanted)],
  );
}
