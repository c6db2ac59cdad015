import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { findCase } from "../../core/records/cases.ts";
import { CASES } from "../../core/records/tables.ts";
import { caseView } from "../../core/records/views.ts";
import type { CaseRow } from "../../core/rules/record.ts";
import type { Case } from "../../core/shapes/orders.ts";
import { listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { notFound, validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";

export const casesQuery = z.strictObject({
  ...pageQuery,
  status: z.enum(["open", "resolved"]).optional(),
  kind: id.optional(),
  orderId: id.optional(),
});

export async function listCases(engine: Engine, query: z.input<typeof casesQuery> = {}): Promise<Page<Case>> {
  const { status, kind, orderId, ...page } = validate(casesQuery, query);
  const filters = { "status = ?": status, "kind = ?": kind, "order_id = ?": orderId };
  const { data, next } = await listRows<CaseRow>(engine.db, { table: "cases", fields: CASES.fields, filters, ...page });
  return { data: data.map((row) => caseView(engine, row)), next };
}

export async function readCase(engine: Engine, caseId: string): Promise<CaseRow> {
  const row = await findCase(engine.db, validate(id, caseId));
  if (!row) throw notFound("case", caseId);
  return row;
}

export async function getCase(engine: Engine, caseId: string): Promise<Case> {
  return caseView(engine, await readCase(engine, caseId));
}
