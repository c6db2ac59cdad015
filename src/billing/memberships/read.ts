import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { MEMBERSHIP_STATUSES } from "../../core/shapes/enums.ts";
import type { Membership } from "../../core/shapes/memberships.ts";
import type { Sql } from "../../platform/database/database.ts";
import { listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { notFound, validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { MEMBERSHIPS, type MembershipRow, membershipView } from "./membership.ts";

const READ = `select ${MEMBERSHIPS.fields} from paidonce.memberships where id = $1`;

export async function findMembership(sql: Sql, membershipId: string): Promise<MembershipRow | undefined> {
  return (await sql.query<MembershipRow>(READ, [membershipId]))[0];
}

export async function readMembership(sql: Sql, membershipId: string): Promise<MembershipRow> {
  const row = await findMembership(sql, membershipId);
  if (!row) throw notFound("membership", membershipId);
  return row;
}

export async function getMembership(engine: Engine, membershipId: string): Promise<Membership> {
  return membershipView(engine, await readMembership(engine.db, validate(id, membershipId)));
}

export const membershipsQuery = z.strictObject({
  ...pageQuery,
  key: id.optional(),
  customerId: id.optional(),
  status: z.enum(MEMBERSHIP_STATUSES).optional(),
});

export async function listMemberships(
  engine: Engine,
  query: z.input<typeof membershipsQuery> = {},
): Promise<Page<Membership>> {
  const { key, customerId, status, ...page } = validate(membershipsQuery, query);
  const { data, next } = await listRows<MembershipRow>(engine.db, {
    table: "memberships",
    fields: MEMBERSHIPS.fields,
    filters: { "key = ?": key, "customer_id = ?": customerId, "status = ?": status },
    ...page,
  });
  return { data: data.map((row) => membershipView(engine, row)), next };
}
