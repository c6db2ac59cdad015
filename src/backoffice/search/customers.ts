import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { CustomerSummary } from "../../core/shapes/customers.ts";
import { type Page, pageQuery } from "../../platform/database/pages.ts";
import { instant } from "../../platform/database/table.ts";
import { validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { type Instant, isoTime } from "../../platform/time.ts";

export const customersQuery = z.strictObject({ limit: pageQuery.limit, cursor: id.optional() });

const nextAfter = (previous: string): string => `least(
  (select min(id) from paidonce.customers where id > ${previous}),
  (select min(customer_id) from paidonce.orders where customer_id > ${previous}),
  (select min(customer_id) from paidonce.memberships where customer_id > ${previous}))`;

// Most customers have no row of their own. This hops from one id to the next in the indexes, however many orders each has.
const LIST = `
  with recursive ids (id, number) as (
    select ${nextAfter("$1")}, 1
    union all select ${nextAfter("ids.id")}, number + 1 from ids where id is not null and number <= $2)
  select ids.id, ${instant("o.at")} as "lastOrderAt", coalesce((select email from paidonce.customers where id = ids.id), o.email,
    (select customer_email from paidonce.memberships where customer_id = ids.id order by position + 0 desc limit 1)) as email
  from ids cross join lateral (
    select max(created_at) as at, (array_agg(email order by position desc) filter (where email is not null))[1] as email from (
      select position, created_at, coalesce(customer_email, buyer_email) as email from paidonce.orders
      where customer_id >= ids.id and customer_id <= ids.id order by customer_id desc, position desc limit 10) latest) o
  where ids.id is not null order by number`;

/** In the order of their ids. */
export async function listCustomers(
  { db }: Engine,
  query: z.input<typeof customersQuery> = {},
): Promise<Page<CustomerSummary>> {
  const { cursor = "", limit } = validate(customersQuery, query);
  type Row = Omit<CustomerSummary, "lastOrderAt"> & { lastOrderAt: Instant | null };
  const rows = await db.query<Row>(LIST, [cursor, limit]);
  const data = rows.slice(0, limit).map((row) => ({ ...row, lastOrderAt: isoTime(row.lastOrderAt) }));
  return { data, next: rows.length > limit ? String(data.at(-1)?.id) : null };
}
