import { toJson } from "../database/table.ts";
import type { Engine } from "../engine/engine.ts";
import { invalidFields } from "../platform/errors.ts";
import { messageSetting } from "./settings.ts";
import { MESSAGE_NAMES, type MessageName } from "./wording.ts";

export const BUYER = "buyer";
export const OPERATORS_EMAIL = "operators_email";
export const OPERATORS_CHAT = "operators_chat";

/** A type of its own keeps a message clear of what holds back, counts or handles the shop's notices. */
export function noticeTypeOf(name: MessageName): string {
  return `email.${name}`;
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
