import { timestamp } from "../../platform/database/table.ts";
import type { Engine } from "./engine.ts";

const BACKLOG = `
  select from paidonce.accounts a, paidonce.events e where e.account_id = a.id and e.due_at <= ${timestamp("$1")}
  offset 100 limit 1`;

/** Whether more webhooks wait than a moment's traffic leaves, so that work which can wait should. */
export async function isFlooded({ db, clock }: Engine): Promise<boolean> {
  return (await db.query(BACKLOG, [clock.now()])).length > 0;
}
