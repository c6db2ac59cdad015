import type { Instant } from "../../platform/time.ts";
import { countUpTo } from "./timeline.ts";

/** Further ways to find rows, by name. A row is filed under each key that it ever had. */
export type Indexes<Row, Index extends string> = Record<Index, (row: Row) => string | null | undefined>;

/** Bounds on a list. The times are those of creation. */
export interface Span {
  from?: Instant;
  /** Not included. */
  to?: Instant;
  /** Only rows older than this one. */
  afterId?: string;
}

/** A table as it stood at one time. */
export interface View<Row, Index extends string = never> {
  get(id: string): Row | undefined;
  /** Oldest first. */
  by(index: Index, key: string): Row[];
  /** Lazy, so that a page of a long table is cheap. */
  newestFirst(span?: Span): Iterable<Row>;
  newestBy(index: Index, key: string, span: Span): Row[];
  /** Oldest first. */
  all(): Row[];
}

interface History<Row> {
  at: Instant;
  position: number;
  versions: { at: Instant; row: Row }[];
}

interface TableTime {
  now(): Instant;
  /** The time that a lagging read shows. */
  laggedAt(): Instant;
}

/**
 * A provider's objects of one kind, with their past, so that reads can lag. Never change a row or anything
 * in it: `update` makes a new version. Writes read the table itself, and the API's reads use `lagged`.
 */
export class Table<Row extends { id: string }, Index extends string = never> implements View<Row, Index> {
  /** The table as it was `faults.lagMs` ago. */
  readonly lagged: View<Row, Index>;
  readonly #latest = this.asOf(() => Number.POSITIVE_INFINITY);
  readonly #byId = new Map<string, History<Row>>();
  readonly #inOrder: History<Row>[] = [];
  readonly #filed = new Map<string, History<Row>[]>();
  readonly #indexes: [string, (row: Row) => string | null | undefined][];
  readonly #time: TableTime;

  constructor(time: TableTime, indexes?: Indexes<Row, Index>) {
    this.#time = time;
    this.#indexes = Object.entries(indexes ?? {});
    this.lagged = this.asOf(() => time.laggedAt());
  }

  /** Adds the row, or a new version of it. */
  put(row: Row): Row {
    const at = this.#time.now();
    let history = this.#byId.get(row.id);
    if (!history) {
      history = { at, position: this.#inOrder.length, versions: [] };
      this.#byId.set(row.id, history);
      this.#inOrder.push(history);
    }
    if (history.versions.at(-1)?.at === at) history.versions.pop();
    history.versions.push({ at, row });
    for (const [index, keyOf] of this.#indexes) {
      const key = keyOf(row);
      if (key === null || key === undefined) continue;
      const filed = this.#filed.get(`${index}:${key}`);
      if (!filed) this.#filed.set(`${index}:${key}`, [history]);
      else if (!filed.includes(history)) filed.push(history);
    }
    return row;
  }

  update(id: string, change: Partial<Row>): Row {
    return this.put({ ...this.require(id), ...change });
  }

  /** For ids that must exist. A wrong one is a mistake of the test that drives the simulator. */
  require(id: string): Row {
    const row = this.get(id);
    if (!row) throw new Error(`The simulator has no ${JSON.stringify(id)}. Use a reference that it gave out.`);
    return row;
  }

  get(id: string): Row | undefined {
    return this.#latest.get(id);
  }

  by(index: Index, key: string): Row[] {
    return this.#latest.by(index, key);
  }

  newestFirst(span?: Span): Iterable<Row> {
    return this.#latest.newestFirst(span);
  }

  newestBy(index: Index, key: string, span: Span): Row[] {
    return this.#latest.newestBy(index, key, span);
  }

  all(): Row[] {
    return this.#latest.all();
  }

  /** A view with a lag of its own, such as a search index. */
  asOf(time: () => Instant): View<Row, Index> {
    const rowsOf = (histories: History<Row>[] = []): Row[] => {
      const at = time();
      return histories.flatMap((history) => versionAt(history, at) ?? []);
    };
    return {
      get: (id) => versionAt(this.#byId.get(id), time()),
      by: (index, key) => rowsOf(this.#filed.get(`${index}:${key}`)),
      newestFirst: (span = {}) => this.#walkBack(span, time()),
      newestBy: (index, key, { from = 0, to = Number.POSITIVE_INFINITY, afterId }) => {
        const filed = this.#filed.get(`${index}:${key}`) ?? [];
        const cursor = filed.findIndex(({ versions }) => versions[0]?.row.id === afterId);
        const older = cursor < 0 ? filed : filed.slice(0, cursor);
        return rowsOf(older.filter(({ at }) => at >= from && at < to)).reverse();
      },
      all: () => rowsOf(this.#inOrder),
    };
  }

  *#walkBack({ from, to, afterId }: Span, at: Instant): Iterable<Row> {
    let end = to === undefined ? this.#inOrder.length : countUpTo(this.#inOrder, to - 1);
    if (afterId !== undefined) end = Math.min(end, this.#byId.get(afterId)?.position ?? 0);
    const start = from === undefined ? 0 : countUpTo(this.#inOrder, from - 1);
    for (let position = end - 1; position >= start; position--) {
      const row = versionAt(this.#inOrder[position], at);
      if (row) yield row;
    }
  }
}

function versionAt<Row>(history: History<Row> | undefined, at: Instant): Row | undefined {
  return history?.versions.findLast((version) => version.at <= at)?.row;
}
