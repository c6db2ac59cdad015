import { z } from "zod";
import type { Database } from "./database.ts";

/** One page of a list, newest first. Pass `next` as `cursor` for the page after it. */
export interface Page<Item> {
  data: Item[];
  next: string | null;
}

export const PAGE_SIZE_MAX = 200;

/** A page ends early once its rows come to this. */
const PAGE_BYTES_MAX = 4 * 1024 * 1024;

export const pageQuery = {
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, "must be the `next` of an earlier page")
    .optional(),
  limit: z.coerce.number<number | string>().int().min(1).max(PAGE_SIZE_MAX).default(50),
};

export interface Listing {
  table: string;
  fields: string;
  /** SQL for about how much the row `t` will take once it is shown, where that can be a lot. */
  bytes?: string;
  /** A unique, growing integer column. */
  position?: string;
  /** Conditions with one `?` each. Those whose value is undefined are left out. */
  filters: Record<string, unknown>;
  cursor?: string | undefined;
  limit: number;
}

export async function listRows<Row>(db: Database, listing: Listing): Promise<Page<Row>> {
  const { table, fields, bytes = "0", position = "position", cursor, limit } = listing;
  const filters = Object.entries({ ...listing.filters, [`${position} < ?`]: cursor }).filter(
    ([, value]) => value !== undefined,
  );
  const conditions = filters.map(([condition], index) => condition.replace("?", `$${index + 2}`));
  const rows = await db.snapshot((tx) =>
    tx.query<Row & { cursor: number; bytes: number }>(
      `select ${position} as cursor, ${bytes} as bytes, ${fields} from paidonce.${table} t
       where ${conditions.join(" and ") || "true"} order by t.${position} desc limit $1`,
      [limit + 1, ...filters.map(([, value]) => value)],
    ),
  );
  let total = 0;
  const data = rows.slice(0, limit).filter((row) => {
    const fits = total < PAGE_BYTES_MAX;
    total += row.bytes;
    return fits;
  });
  return { data, next: rows.length > data.length ? String(data.at(-1)?.cursor) : null };
}
