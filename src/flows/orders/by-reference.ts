import { quotedOrderPrefixes } from "../../core/rules/transfer-references.ts";
import type { Sql } from "../../platform/database/database.ts";

// An id is hex, so every id that begins with the prefix sorts before the prefix and "g". `offset 0` keeps the index.
const BY_PREFIX = `
  select prefix, o.id from unnest($1::text[]) as prefix
  cross join lateral (select id from paidonce.orders where id >= prefix and id < prefix || 'g' offset 0) o`;

/** For each text, the ids of the orders whose transfer references it quotes. It takes one statement for all the texts. */
export async function findQuotedOrders(sql: Sql, texts: string[]): Promise<string[][]> {
  const quoted = texts.map(quotedOrderPrefixes);
  const prefixes = [...new Set(quoted.flat())];
  const rows = prefixes.length > 0 ? await sql.query<{ prefix: string; id: string }>(BY_PREFIX, [prefixes]) : [];
  const found = Map.groupBy(rows, ({ prefix }) => prefix);
  return quoted.map((inText) => inText.flatMap((prefix) => found.get(prefix) ?? []).map(({ id }) => id));
}
