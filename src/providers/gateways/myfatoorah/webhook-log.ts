import { z } from "zod";
import { type Answer, type Api, dataOf } from "./api.ts";
import { count, text } from "./objects.ts";

/** The only sample of an entry is of version 1, so its data is read with or without a delivery's wrapper. */
const entry = z.object({
  EventCode: text,
  WebhookReference: text,
  Data: z.union([z.object({ Event: z.object({}), Data: z.unknown() }).transform(({ Data }) => Data), z.unknown()]),
});
export type LogEntry = z.output<typeof entry>;

const page = z.object({ Items: z.array(entry).nullable(), Pagination: z.object({ PagesCount: count }) });

export interface LogFilter {
  Start?: string | undefined;
  End?: string;
  EventType?: string;
}

/** The events that MyFatoorah raised, whether or not they arrived. `endsQuietly` may excuse a refusal. */
export async function* logPages(
  api: Api,
  filter: LogFilter,
  endsQuietly?: (answer: Answer) => boolean,
): AsyncGenerator<LogEntry[]> {
  for (let number = 1; ; number++) {
    const answer = await api.call("POST", "/v2/GetWebhooks", { ...filter, Page: number });
    if (number === 1 && endsQuietly?.(answer)) return;
    const { Items, Pagination } = dataOf(answer, page);
    yield Items ?? [];
    if (number >= Pagination.PagesCount) return;
  }
}
