import type { Instant } from "../../platform/time.ts";

/** How many of the entries, which are in order of time, are at or before `at`. */
export function countUpTo(entries: readonly { at: Instant }[], at: Instant): number {
  let low = 0;
  let high = entries.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((entries[middle]?.at ?? at) <= at) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Things that fall due, soonest first, and at one instant in the order that they were added. */
export class Timeline<Entry extends { at: Instant }> {
  readonly #entries: Entry[] = [];

  add(entry: Entry): void {
    this.#entries.splice(countUpTo(this.#entries, entry.at), 0, entry);
  }

  remove(entry: Entry): void {
    const index = this.#entries.lastIndexOf(entry, countUpTo(this.#entries, entry.at) - 1);
    if (index >= 0) this.#entries.splice(index, 1);
  }

  get first(): Entry | undefined {
    return this.#entries[0];
  }

  takeUpTo(at: Instant): Entry[] {
    return this.#entries.splice(0, countUpTo(this.#entries, at));
  }
}

const LOG_LENGTH_MAX = 10_000;

/** Adds to a log that keeps the latest entries. It sheds half at once, so that adding stays cheap. */
export function addToLog<Entry>(log: Entry[], entry: Entry): void {
  if (log.length >= LOG_LENGTH_MAX) log.splice(0, LOG_LENGTH_MAX / 2);
  log.push(entry);
}
