import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { findCase } from "../../core/records/cases.ts";
import { withOwners } from "../../core/records/owners.ts";
import { CASES } from "../../core/records/tables.ts";
import { caseView } from "../../core/records/views.ts";
import type { CaseRow } from "../../core/rules/record.ts";
import type { Case, ListedCase } from "../../core/shapes/orders.ts";
import { between, flagQuery, type Listing, listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { datesOf, datesQuery } from "../../platform/dates.ts";
import { notFound, validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { isoTime } from "../../platform/time.ts";

export const caseFilters = {
  kind: id.optional(),
  orderId: id.optional(),
  account: id.optional(),
  assignee: id.optional(),
  /** With false, only cases that nobody has been given. */
  assigned: flagQuery.optional(),
  /** With false, leaves out those that are snoozed. */
  snoozed: flagQuery.optional(),
  /** The dates are those on which a case opened. */
  ...datesQuery,
};

export function caseConditions(
  { accounts, clock }: Engine,
  query: z.output<z.ZodObject<typeof caseFilters>>,
): Listing["filters"] {
  const { kind, orderId, account, assignee, assigned, snoozed } = query;
  return {
    "kind = ?": kind,
    "order_id = ?": orderId,
    "account_id = ?": account && accounts.named(account).id,
    "assignee = ?": assignee,
    "(assignee is not null) = ?": assigned,
    [`(status = 'open' and snoozed_until > ?) is ${snoozed ? "" : "not "}true`]:
      snoozed === undefined ? undefined : isoTime(clock.now()),
    ...between("opened_at", datesOf(query)),
  };
}

export const casesQuery = z.strictObject({
  ...pageQuery,
  status: z.enum(["open", "resolved"]).optional(),
  ...caseFilters,
});

export function caseSubject({ orderId, evidence }: Pick<Case, "orderId" | "evidence">): {
  orderId: string | null;
  customerId: unknown;
} {
  return { orderId, customerId: evidence.customerId };
}

export async function listCases(engine: Engine, query: z.input<typeof casesQuery> = {}): Promise<Page<ListedCase>> {
  const { status, cursor, limit, ...wanted } = validate(casesQuery, query);
  const filters = { "status = ?": status, ...caseConditions(engine, wanted) };
  const listing = { table: "cases", fields: CASES.fields, filters, cursor, limit };
  const { data, next } = await listRows<CaseRow>(engine.db, listing);
  const cases = data.map((row) => caseView(engine, row));
  return { data: await withOwners(engine.db, cases, caseSubject), next };
}

export async function readCase(engine: Engine, caseId: string): Promise<CaseRow> {
  const row = await findCase(engine.db, validate(id, caseId));
  if (!row) throw notFound("case", caseId);
  return row;
}

export async function getCase(engine: Engine, caseId: string): Promise<Case> {
  return caseView(engine, await readCase(engine, caseId));
}
