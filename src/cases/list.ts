import { z } from "zod";
import { CASES } from "../books/tables.ts";
import { type Case, caseView } from "../books/views.ts";
import { listRows, type Page, pageQuery } from "../database/pages.ts";
import type { Engine } from "../engine/engine.ts";
import { notFound, validate } from "../platform/errors.ts";
import { id } from "../platform/input.ts";
import type { CaseRow } from "../rules/book.ts";
import { findCase } from "./raise.ts";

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
