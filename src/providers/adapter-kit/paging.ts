import { ProviderError } from "../contract/provider-error.ts";

/** One page of a provider's list. */
export interface Page<Row, Cursor = string> {
  rows: Row[];
  hasMore: boolean;
  /** The cursor of the next page. For a list that goes by offset, any value that differs from page to page. */
  next: Cursor | null | undefined;
}

/**
 * Every page of a list. `read` is given the last page's cursor and the number of rows so far, and gives null if the
 * list doesn't exist. A missing or repeated cursor is thrown, since stopping quietly would hide payments.
 */
export async function* followPages<Row, Cursor = string>(
  list: string,
  read: (cursor: Cursor | undefined, offset: number) => Promise<Page<Row, Cursor> | null>,
): AsyncGenerator<Row[]> {
  const cursors = new Set<Cursor>();
  let offset = 0;
  let page = await read(undefined, offset);
  while (page) {
    const { rows, hasMore, next } = page;
    offset += rows.length;
    yield rows;
    if (!hasMore) return;
    if (!next) throw new ProviderError("unavailable", `${list} has a next page that can't be followed`);
    if (cursors.has(next)) throw new ProviderError("unavailable", `${list} repeats a page`);
    cursors.add(next);
    page = await read(next, offset);
  }
}

/** The rows of all pages, in order. */
export async function allRows<Row>(pages: AsyncIterable<Row[]>): Promise<Row[]> {
  return (await Array.fromAsync(pages)).flat();
}

/** A list that changes between pages can give a row twice. The later copy is kept. */
export function distinctById<Row extends { id: string }>(rows: Row[]): Row[] {
  return [...new Map(rows.map((row) => [row.id, row])).values()];
}

/** Turns each row into any number of items, page by page. Rows are read in turn, as `read` may call the provider. */
export async function* flatMapPages<Row, Item>(
  pages: AsyncIterable<Row[]>,
  read: (row: Row) => Promise<Item[]>,
): AsyncGenerator<Item[]> {
  for await (const page of pages) {
    const items: Item[] = [];
    for (const row of page) items.push(...(await read(row)));
    yield items;
  }
}
