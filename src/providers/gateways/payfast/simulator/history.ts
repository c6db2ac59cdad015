import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { DAY } from "../../../../platform/time.ts";
import { type Call, json, readForm } from "../../../simulator-kit/index.ts";
import type { Line, State } from "./state.ts";
import { inRand, wallClock } from "./wire.ts";

const filter = z.object({
  from: z.iso.date().optional(),
  to: z.iso.date().optional(),
  limit: z.coerce.number().int().positive().default(1000),
  offset: z.coerce.number().int().nonnegative().default(0),
});

const CUSTOM = ["str1", "int1", "str2", "int2", "str3", "str4", "str5", "int3", "int4", "int5"];

type Column = [name: string, cell: (line: Line) => string | null | undefined];

function grouped(cents: number): string {
  return inRand(cents).replace(/\B(?=(\d{3})+\.)/g, ",");
}

function columns({ quirks }: State): Column[] {
  const batch: Column[] = quirks.batchColumn ? [["Batch ID", () => "7"]] : [];
  return [
    ["Date", ({ at }) => wallClock(at)],
    ["Type", ({ type }) => type],
    ["Sign", ({ cents }) => (cents > 0 ? "CREDIT" : "DEBIT")],
    ["Party", () => "Test User 01"],
    ["Name", ({ sale }) => sale.fields.item_name],
    ["Description", ({ sale }) => sale.fields.item_description],
    ["Currency", () => "ZAR"],
    ["Funding Type", () => quirks.fundingType],
    ...batch,
    ["Gross", ({ cents }) => grouped(cents)],
    ["Fee", ({ feeCents }) => grouped(feeCents)],
    ["Net", ({ cents, feeCents }) => grouped(cents + feeCents)],
    ["Balance", ({ balanceCents }) => grouped(balanceCents)],
    ["M Payment ID", ({ sale }) => sale.attemptId],
    ["PF Payment ID", ({ id, paymentId }) => (quirks.reversalRepeatsId ? paymentId : id)],
    ...CUSTOM.map((name): Column => [`custom ${name}`, ({ sale }) => sale.fields[`custom_${name}`]]),
  ];
}

function csvLine(cells: (string | null | undefined)[]): string {
  return `${cells.map((cell) => (cell && /[\s",]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(",")}\n`;
}

export function history(state: State, { query }: Call): NetworkResponse {
  const { quirks, world } = state;
  const today = wallClock(world.now()).slice(0, 10);
  const { from = `${today.slice(0, 8)}01`, to = today, limit, offset } = readForm(query, filter);
  const midnight = (date: string): number => Date.parse(`${date}T00:00:00+02:00`);
  const lines = [
    ...state.lines.lagged.newestFirst({ from: midnight(from), to: midnight(to) + (quirks.includesLastDay ? DAY : 0) }),
  ];
  if (!quirks.newestFirst) lines.reverse();
  const shown = columns(state);
  const rows = lines.slice(offset, offset + limit).map((line) => shown.map(([, cell]) => cell(line)));
  if (rows.length === 0 && quirks.emptyHistoryIs204) return { status: 204, headers: {}, body: "" };
  const sent = quirks.trimsLines ? rows.map((cells) => cells.slice(0, cells.findLastIndex(Boolean) + 1)) : rows;
  const csv = [shown.map(([name]) => name), ...sent].map(csvLine).join("");
  return quirks.wrapsHistory
    ? json({ response: csv })
    : { status: 200, headers: { "content-type": "text/csv" }, body: csv };
}
