import { isoTime } from "../../platform/time.ts";
import type { Window } from "../adapter.ts";
import type { Activity } from "../messages.ts";
import { ProviderError } from "../provider-error.ts";
import { type Api, saysMissing } from "./api.ts";
import { EVENT_KINDS } from "./events.ts";
import { type LogEntry, logPages } from "./webhook-log.ts";

/** No call lists payments by date, so the log of events stands in. */
export async function* listActivity(api: Api, { from, to }: Window): AsyncGenerator<Activity[]> {
  for await (const page of logPages(api, { Start: isoTime(from), End: isoTime(to) }, saysMissing)) {
    yield page.flatMap(activityOf);
  }
}

function activityOf({ EventCode, WebhookReference, Data }: LogEntry): Activity[] {
  const read = EVENT_KINDS.get(EventCode)?.read;
  if (!read) return [];
  const news = read(Data);
  if (!news) {
    const remedy = "Choose webhook version 2 in the portal, and reconcile from then on.";
    throw new ProviderError("unavailable", `MyFatoorah's log has an unreadable event, ${WebhookReference}. ${remedy}`);
  }
  const { claim } = news;
  return claim && claim.kind !== "decline" ? [{ ...news, claim }] : [];
}
