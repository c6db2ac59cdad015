import { z } from "zod";
import { batcher } from "../../../platform/batcher.ts";
import { DAY, HOUR, type Instant } from "../../../platform/time.ts";
import { allRows } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import { ProviderError, readAnswer } from "../../contract/provider-error.ts";
import { type Api, resultOf } from "./api.ts";
import { type HistoryLine, type Movement, parseHistory } from "./history-csv.ts";
import { localDate } from "./values.ts";

const PAGE_SIZE = 1000;

/** The history's times have no zone. This covers their being UTC after all, and clocks that differ. */
const ZONE_MARGIN_MS = 3 * HOUR;

/** A form never expires, but a search needs an end. Later payments are found by notification or reconciliation. */
export const SEARCH_MS = 31 * DAY;

const csvAnswer = z.union([z.string(), z.object({ response: z.string() }).transform(({ response }) => response)]);

export async function readPage(api: Api, { from, to }: Window, offset: number, limit: number): Promise<HistoryLine[]> {
  const answer = await api.call("GET", "/transactions/history", {
    from: localDate(from - ZONE_MARGIN_MS),
    // PayFast doesn't say whether the last day is included.
    to: localDate(to + DAY),
    limit: String(limit),
    // Some of PayFast's own code leaves a zero out of a signature.
    ...(offset > 0 && { offset: String(offset) }),
  });
  // A period with no lines, or a page past the last.
  if (answer.status === 204) return [];
  return parseHistory(readAnswer(csvAnswer, resultOf(answer)));
}

/** Whole days around the window. A payment made between two pages can push a line onto both; it is given once. */
export async function* linePages(api: Api, window: Window): AsyncGenerator<HistoryLine[]> {
  const seen = new Set<string>();
  for (let offset = 0, full = true; full; ) {
    const lines = await readPage(api, window, offset, PAGE_SIZE);
    const fresh = lines.filter(({ text }) => !seen.has(text));
    full = lines.length >= PAGE_SIZE;
    if (full && fresh.length === 0) throw new ProviderError("unavailable", "PayFast repeats a page of its history");
    for (const { text } of fresh) seen.add(text);
    offset += lines.length;
    yield fresh;
  }
}

export async function* historyPages(api: Api, window: Window): AsyncGenerator<Movement[]> {
  for await (const lines of linePages(api, window)) yield lines.flatMap(({ movement }) => movement ?? []);
}

/** One read of the history, indexed. */
export interface History {
  byAttempt: Map<string | null, Movement[]>;
  byReference: Map<string, Movement[]>;
}

export async function readHistory(api: Api, window: Window): Promise<History> {
  const movements = await allRows(historyPages(api, window));
  return {
    byAttempt: Map.groupBy(movements, ({ attemptId }) => attemptId),
    byReference: Map.groupBy(movements, ({ reference }) => reference),
  };
}

/** Gives a history that covers the search period which begins at `from`. */
export type HistorySince = (api: Api, from: Instant) => Promise<History>;

/**
 * Look-ups that wait together share one read. Nothing is cached, and nobody joins a read that is under way:
 * it could predate the payment that they were asked about, while the engine takes it for newer.
 */
export function sharedHistory(): HistorySince {
  const read = batcher<{ api: Api; from: Instant }, History>({
    sizeMax: Number.POSITIVE_INFINITY,
    async run(requests) {
      const results: (History | Error)[] = [];
      // Searches that begin in the same month overlap. One about an old payment must not widen the others.
      const newest = requests.reduce((latest, { from }) => Math.max(latest, from), 0);
      for (const group of Map.groupBy(requests.entries(), ([, { from }]) =>
        Math.floor((newest - from) / SEARCH_MS),
      ).values()) {
        const { api } = group[0][1];
        const starts = group.map(([, { from }]) => from).sort((one, other) => one - other);
        const window = { from: starts[0] ?? newest, to: Math.min((starts.at(-1) ?? newest) + SEARCH_MS, api.io.now()) };
        const result = await readHistory(api, window).catch((error: Error) => error);
        for (const [index] of group) results[index] = result;
      }
      return results;
    },
  });
  return (api, from) => read({ api, from });
}
