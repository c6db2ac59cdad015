import type { Database } from "../../platform/database/database.ts";
import { amountBetween, between, conditionOf, type Listing } from "../../platform/database/pages.ts";
import type { Dates } from "../../platform/dates.ts";
import { fillSearch } from "./fill.ts";
import { type Reading, readingsOf } from "./readings.ts";
import { BLOCK_SIZE, bandsBetween, hashOf, keysIn, TAGS, trigramsOf } from "./terms.ts";

export interface Wanted {
  /** What a person typed. */
  q?: string | undefined;
  tags?: string[];
  dates?: Dates;
  minAmountMinor?: number | undefined;
  maxAmountMinor?: number | undefined;
  /** Filters on `orders` that few rows pass. Those rows are then checked one by one. */
  among?: Listing["filters"] | undefined;
  /** Only orders before this position. */
  cursor?: string | undefined;
  limit: number;
}

/** About 30 ms of work. A shop that changes more between two runs of the worker sees its newest orders a few seconds late. */
const CATCH_UP_MAX = 200;

/** Enough to narrow any text down. The rest are checked on the rows that these find. */
const HASHES_MAX = 16;

function rowFilters(wanted: Wanted, { words, tags }: Reading): Listing["filters"] {
  return {
    "text like all(?)": words.map((word) => `%${word.replace(/[\\%_]/g, "\\$&")}%`),
    "tags @> ?": tags,
    "position + 0 < ?": wanted.cursor,
    ...amountBetween(wanted),
    ...(wanted.dates && between("created_at", wanted.dates)),
  };
}

// Arithmetic on `position` and `block` keeps the planner to the index of keys.
function blockByBlock(wanted: Wanted, reading: Reading): [string, unknown[]] {
  const { minAmountMinor, maxAmountMinor, dates, cursor, limit } = wanted;
  const terms = [...new Set([...reading.tags, ...reading.words.flatMap(trigramsOf)])];
  const hashes = (terms.length > 0 ? terms.slice(0, HASHES_MAX) : [TAGS.any]).map(hashOf);
  const bands = (minAmountMinor ?? maxAmountMinor) === undefined ? [] : bandsBetween(minAmountMinor, maxAmountMinor);
  const ofRow = conditionOf(
    {
      [`keys @> ${keysIn("number", "?::integer[]")}`]: hashes,
      [`keys && ${keysIn("number", "?::integer[]")}`]: bands.length > 0 ? bands.map(hashOf) : undefined,
      ...rowFilters(wanted, reading),
    },
    3,
  );
  const ofBlock = conditionOf(dates ? between("created_at", dates) : {}, 3 + ofRow.values.length);
  const sql = `
    select position from (
      select number from generate_series(
        (select least(max(position), $2) / ${BLOCK_SIZE} from paidonce.search_orders)::integer, 0, -1) number
      where (select true from paidonce.search_orders where block = number and ${ofBlock.sql} order by created_at limit 1)
      offset 0) blocks,
    lateral (
      select position from paidonce.search_orders where block + 0 = number and ${ofRow.sql}
      order by position + 0 desc limit $1) found
    limit $1`;
  return [sql, [limit, cursor ?? null, ...ofRow.values, ...ofBlock.values]];
}

function oneByOne(wanted: Wanted, reading: Reading, among: Listing["filters"]): [string, unknown[]] {
  const ofOrder = conditionOf(among, 2);
  const ofRow = conditionOf(rowFilters(wanted, reading), 2 + ofOrder.values.length);
  const sql = `
    select position from paidonce.search_orders
    where position = any(array(select position from paidonce.orders where ${ofOrder.sql})) and ${ofRow.sql}
    order by position desc limit $1`;
  return [sql, [wanted.limit, ...ofOrder.values, ...ofRow.values]];
}

/** The positions of the orders that match, newest first. */
export async function findOrders(db: Database, wanted: Wanted): Promise<number[]> {
  const { q, tags = [], among, limit } = wanted;
  await fillSearch(db, CATCH_UP_MAX);
  const readings = q === undefined ? [{ words: [], tags: [] }] : readingsOf(q);
  const found = await db.snapshot(async (tx) => {
    await tx.query("select set_config('jit', 'off', true), set_config('enable_seqscan', 'off', true)");
    return Array.fromAsync(readings, (reading) => {
      const whole = { words: reading.words, tags: [...tags, ...reading.tags] };
      return tx.query<{ position: number }>(...(among ? oneByOne(wanted, whole, among) : blockByBlock(wanted, whole)));
    });
  });
  return [...new Set(found.flat().map(({ position }) => position))].sort((a, b) => b - a).slice(0, limit);
}

/** Whether so many changes wait for the worker that a search may miss orders, as it does just after an upgrade. */
export async function isSearchBehind(db: Database): Promise<boolean> {
  return (await db.query(`select from paidonce.search_queue offset ${CATCH_UP_MAX} limit 1`)).length > 0;
}
