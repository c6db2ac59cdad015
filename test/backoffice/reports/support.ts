import { parse } from "csv-parse/sync";
import { expect } from "vitest";
import type { ReportRow } from "../../../src/index.ts";
import type { World } from "../../support/world.ts";

export const ALWAYS = { from: "2000-01-01", to: "2099-12-31" };

export const iso = (at: number) => new Date(at).toISOString();

export const total = <Row>(rows: Row[], field: keyof Row) => rows.reduce((sum, row) => sum + Number(row[field]), 0);

export async function readCsv(body: ReadableStream<Uint8Array> | null) {
  const text = Buffer.from(await new Response(body).arrayBuffer()).toString();
  return { text, records: parse<Record<string, string>>(text, { bom: true, columns: true }) };
}

export async function paymentsOf({ payments }: World, row: ReportRow) {
  const { from, to, provider, method, currency, mode, indicative } = row;
  const all = [];
  let cursor: string | undefined;
  do {
    const query = { from, to, provider, method, currency, mode, indicative, cursor, limit: 3 };
    const page = await payments.reports.rowPayments(query);
    all.push(...page.data);
    cursor = page.next ?? undefined;
  } while (cursor);
  return all;
}

export async function expectRowsToOpen(world: World, rows: ReportRow[]) {
  const fields = ["payments", "grossMinor", "refundsMinor", "disputesMinor", "knownFeesMinor", "feesUnknown"] as const;
  for (const row of rows) {
    const shares = await paymentsOf(world, row);
    expect(fields.map((field) => total(shares, field))).toEqual(fields.map((field) => row[field]));
  }
}
