import { sumOf } from "../../platform/money/amounts.ts";
import type { Line } from "./lines.ts";

/** A line with what tells it from others of its day and sum. */
export interface Sighting extends Line {
  /** `format:digest` of its text, for each format that has shown it. A line from a file has one. */
  fingerprints: string[];
  /** `format:digest` of the bank's id, which the transfers of a batch share. */
  entry: string | null;
}

export interface Comparison {
  /** For each of the file's lines that is known, the held lines that stand for it. */
  known: Map<Sighting, Sighting[]>;
  /** Held totals of batches, which the file gives transfer by transfer. */
  itemised: Sighting[];
  /** How many held lines the file lacks. */
  absent: number;
}

/** Only ASCII letters and digits, as the rest depends on the encoding and on where the bank wrapped the text. */
export function bareText(text: string): string {
  return text.replace(/[^a-zA-Z0-9]+/g, "").toLowerCase();
}

/** A word with no ASCII in it is kept as it is, unless it was misread. */
function wordsOf(text: string): Set<string> {
  const words = text.split(/[^\p{L}\p{N}\uFFFD]+/u);
  return new Set(words.map((word) => bareText(word) || (word.includes("\uFFFD") ? "" : word)).filter(Boolean));
}

function sharesFormat(line: Sighting, held: Sighting): boolean {
  return held.fingerprints.some((each) => each.startsWith(`${line.format}:`));
}

function quoteOtherOrders(a: Sighting, b: Sighting): boolean {
  return a.orderIds.length > 0 && b.orderIds.length > 0 && !a.orderIds.some((id) => b.orderIds.includes(id));
}

/** Banks reuse and change ids. But a notification tells of one entry once, so two with different ids are two entries. */
function areTwoNotices(a: Sighting, b: Sighting): boolean {
  return a.entry !== b.entry && [a, b].every(({ entry }) => entry?.startsWith("notice:"));
}

const idOf = ({ entry }: Sighting): string[] => (entry ? [entry.slice(entry.indexOf(":"))] : []);

/** Keys that prove two lines of one day and sum to be one, surest first. */
const PROOFS: ((line: Sighting) => string[])[] = [
  (line) => idOf(line).flatMap((id) => line.fingerprints.map((each) => id + each)),
  ({ fingerprints }) => fingerprints.map((each) => each.slice(each.indexOf(":"))),
  ({ orderIds }) => orderIds,
];

/** Comparing words is quadratic. With more lines of one day and sum than this, each tries only the nearest. */
const COMPARED_MAX = 200;

/** Pairs lines of one day and sum, each at most once, so that two identical real lines stay two. */
function pairUp(lines: Sighting[], held: Sighting[], isWholeDay: boolean, known: Comparison["known"]): void {
  const free = new Set(held);
  const pair = (line: Sighting, other: Sighting | undefined): void => {
    if (other && free.delete(other)) known.set(line, [other]);
  };
  const mayBe = (line: Sighting, other: Sighting): boolean =>
    free.has(other) && !quoteOtherOrders(line, other) && !areTwoNotices(line, other);
  const left = (): Sighting[] => (free.size > 0 ? lines.filter((line) => !known.has(line)) : []);

  for (const keysOf of PROOFS) {
    const byKey = new Map<string, Set<Sighting>>();
    for (const other of free) for (const key of keysOf(other)) byKey.set(key, (byKey.get(key) ?? new Set()).add(other));
    for (const line of left()) {
      const alike = keysOf(line).flatMap(
        (key) =>
          byKey
            .get(key)
            ?.values()
            .find((other) => mayBe(line, other)) ?? [],
      );
      const [other] = alike;
      if (other) for (const key of keysOf(other)) byKey.get(key)?.delete(other);
      pair(line, other);
    }
  }

  // Another format words a line differently. So may the same one, but there other words mostly mean another line,
  // unless the file has the whole day, and so must have each line that we hold of it.
  const words = new Map([...free].map((other) => [other, wordsOf(other.text)]));
  for (const leastShare of [1, 0.5, 0]) {
    for (const line of left()) {
      const own = wordsOf(line.text);
      let best: { other: Sighting; share: number } | undefined;
      for (const other of free.values().take(COMPARED_MAX)) {
        if (!mayBe(line, other)) continue;
        const its = words.get(other) ?? new Set();
        const fewest = Math.min(own.size, its.size);
        const share = fewest === 0 ? 1 : own.intersection(its).size / fewest;
        const sameId = line.entry !== null && idOf(line)[0] === idOf(other)[0];
        const isPossible = share === 1 || isWholeDay || !sharesFormat(line, other) || (sameId && share >= 0.5);
        if (isPossible && share >= leastShare && share > (best?.share ?? -1)) best = { other, share };
      }
      pair(line, best?.other);
    }
  }
}

/** Finds each batch among `parts` whose total is one of `totals`. */
function* batchesIn(parts: Sighting[], totals: Sighting[]): Generator<[total: Sighting, parts: Sighting[]]> {
  const bySum = Map.groupBy(totals, ({ amountMinor }) => amountMinor);
  for (const [entry, batch] of Map.groupBy(parts, (line) => line.entry)) {
    const [first] = batch;
    if (entry === null || !first || batch.length < 2) continue;
    const alike = bySum.get(sumOf(batch, ({ amountMinor }) => amountMinor)) ?? [];
    const at = alike.findIndex((total) => idOf(total)[0] === idOf(first)[0] || !sharesFormat(first, total));
    const [total] = at < 0 ? [] : alike.splice(at, 1);
    if (total) yield [total, batch];
  }
}

/** Tells which of a file's lines for one day we hold already. */
export function compareDay(lines: Sighting[], held: Sighting[], isWholeDay: boolean): Comparison {
  const known: Comparison["known"] = new Map();
  const itemised: Sighting[] = [];
  const heldBySum = Map.groupBy(held, ({ amountMinor }) => amountMinor);
  for (const [sum, alike] of Map.groupBy(lines, ({ amountMinor }) => amountMinor)) {
    const others = heldBySum.get(sum);
    if (others) pairUp(alike, others, isWholeDay, known);
  }
  const paired = new Set([...known.values()].flat());
  const newLines = (): Sighting[] => lines.filter((line) => !known.has(line));
  const unseen = held.filter((other) => !paired.has(other) && other.status !== "itemised");
  for (const [total, parts] of batchesIn(unseen, newLines())) known.set(total, parts);
  for (const [total, parts] of batchesIn(newLines(), unseen)) {
    if (total.status === "unmatched") itemised.push(total);
    else for (const part of parts) known.set(part, [total]);
  }
  const shown = new Set([...known.values(), itemised].flat());
  return { known, itemised, absent: unseen.filter((other) => !shown.has(other)).length };
}
