import { z } from "zod";
import type { Dates } from "../dates.ts";
import { wrongField } from "../errors.ts";
import { amountMinor } from "../input.ts";
import { isCurrency } from "../money/currencies.ts";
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

/** A filter that is true or false, which a query string gives as text. */
export const flagQuery = z.union([z.boolean(), z.stringbool()]);

const amountBound = z.coerce.number<number | string>().pipe(amountMinor(0)).optional();

/** The sums by which a list is filtered. Both ends are included. */
export const amountsQuery = {
  minAmountMinor: amountBound,
  maxAmountMinor: amountBound,
  currency: z.string().toUpperCase().refine(isCurrency, "must be a currency's code, such as USD").optional(),
};

export function amountBetween(query: z.output<z.ZodObject<Omit<typeof amountsQuery, "currency">>>): Listing["filters"] {
  const { minAmountMinor, maxAmountMinor } = query;
  if ((minAmountMinor ?? 0) > (maxAmountMinor ?? Infinity))
    throw wrongField("minAmountMinor", "must not be above `maxAmountMinor`");
  return { "amount_minor >= ?": minAmountMinor, "amount_minor <= ?": maxAmountMinor };
}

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

/** Filters that keep the rows whose time in `column` lies between the dates. */
export function between(column: string, { from, to }: Dates): Listing["filters"] {
  return { [`${column} >= ?`]: from, [`${column} < ?`]: to };
}

/** How much later than its time a row of a log may get its position. */
const LOG_DISORDER = "interval '10 minutes'";

/**
 * The same for a log, whose times grow with its positions. An index on the time would slow every payment, so the
 * positions at which the dates begin and end are found by halving.
 */
export function betweenInLog(table: string, position: string, column: string, dates: Dates): Listing["filters"] {
  const positionAt = (time: string): string => `(
    with recursive halves (low, high) as (
      select min(${position}) - 1, max(${position}) + 1 from paidonce.${table}
      union all
      select case when early then middle else low end, case when early then high else middle end
      from halves, lateral (select (low + high) / 2 as middle) m, lateral (
        select ${column} < ${time} as early from paidonce.${table} where ${position} >= middle order by ${position} limit 1) e
      where high - low > 1)
    select max(low) from halves)`;
  return {
    ...between(column, dates),
    [`${position} > ${positionAt(`?::timestamptz - ${LOG_DISORDER}`)}`]: dates.from,
    [`${position} <= ${positionAt(`?::timestamptz + ${LOG_DISORDER}`)}`]: dates.to,
  };
}

/** The filters that have values, as one condition whose parameters start at `first`. */
export function conditionOf(filters: Listing["filters"], first: number): { sql: string; values: unknown[] } {
  const given = Object.entries(filters).filter(([, value]) => value !== undefined);
  const conditions = given.map(([condition], index) => condition.replace("?", `$${index + first}`));
  return { sql: conditions.join(" and ") || "true", values: given.map(([, value]) => value) };
}

export async function listRows<Row>(db: Database, listing: Listing): Promise<Page<Row>> {
  const { table, fields, bytes = "0", position = "position", cursor, limit } = listing;
  const { sql, values } = conditionOf({ ...listing.filters, [`${position} < ?`]: cursor }, 2);
  const rows = await db.snapshot((tx) =>
    tx.query<Row & { cursor: number; bytes: number }>(
      `select ${position} as cursor, ${bytes} as bytes, ${fields} from paidonce.${table} t
       where ${sql} order by t.${position} desc limit $1`,
      [limit + 1, ...values],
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
