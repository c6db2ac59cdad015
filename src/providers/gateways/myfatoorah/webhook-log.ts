import { z } from "zod";
import { text } from "../../adapter-kit/fields.ts";
import { type Answer, type Api, pageOf, pages } from "./api.ts";

/** The only sample of an entry is of version 1, so its data is read with or without a delivery's wrapper. */
const entry = z.object({
  EventCode: text,
  WebhookReference: text,
  Data: z.union([z.object({ Event: z.object({}), Data: z.unknown() }).transform(({ Data }) => Data), z.unknown()]),
});
export type LogEntry = z.output<typeof entry>;

const page = pageOf(entry);

export interface LogFilter {
  Start?: string | undefined;
  End?: string;
  EventType?: string;
}

/** The events that MyFatoorah raised, whether or not they arrived. `isEmpty` says which refusals mean that there are none. */
export function logPages(
  api: Api,
  filter: LogFilter,
  isEmpty: (answer: Answer) => boolean,
): AsyncGenerator<LogEntry[]> {
  return pages(page, (Page) => api.call("POST", "/v2/GetWebhooks", { ...filter, Page }), isEmpty);
}
