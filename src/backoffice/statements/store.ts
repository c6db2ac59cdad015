import type { Engine } from "../../core/engine/engine.ts";
import { commit } from "../../core/records/transaction.ts";
import { findQuotedOrders } from "../../flows/orders/by-reference.ts";
import type { Sql } from "../../platform/database/database.ts";
import { timestamp, toJson } from "../../platform/database/table.ts";
import { ERASED } from "../privacy/blank.ts";
import type { FileLine } from "../statement-files/statement-file.ts";
import { LINE_FIELDS, type Line, lockLines } from "./lines.ts";
import { compareDay, type Sighting } from "./repeats.ts";

/** A file's lines for one bank. */
export interface Source {
  /** Files of one format word a line alike, and each layout of a table is one. A `notice` is a CAMT.054, with only some of a day's lines. */
  format: string;
  lines: FileLine[];
  /** Its first and last day, of which it may have only a part. */
  from: string;
  to: string;
}

export interface Stored {
  added: Line[];
  known: number;
  /** Held lines that a file lacks, on days that it has whole. */
  absent: number;
  /** The held lines that stand for each line of the files. */
  idsOf: Map<FileLine, string[]>;
}

const HELD = `
  select ${LINE_FIELDS}, fingerprints, entry from paidonce.statement_lines
  where bank = $1 and booked_on between $2::date and $3::date order by booked_on, position`;

// A text that quotes an erased order is not kept, however late it comes.
const KEPT_TEXT = `case when exists (select from paidonce.erased_orders where order_id = any(x."orderIds")) then '${ERASED}' else x.text end`;

const INSERT = `
  insert into paidonce.statement_lines
    (id, bank, booked_on, value_on, amount_minor, currency, text, order_ids, fingerprints, entry, status, revision, imported_at)
  select id, bank, "bookedOn", "valueOn", "amountMinor", currency, ${KEPT_TEXT}, "orderIds", fingerprints, entry, status, 0, ${timestamp("$2")}
  from json_to_recordset($1) as x(id text, bank text, "bookedOn" date, "valueOn" date, "amountMinor" bigint,
    currency text, text text, "orderIds" text[], fingerprints text[], entry text, status text)`;

const UPDATE = `
  update paidonce.statement_lines t set fingerprints = x.fingerprints, order_ids = x."orderIds", status = x.status,
    text = case when t.text = '${ERASED}' then t.text else ${KEPT_TEXT} end
  from json_to_recordset($1) as x(id text, text text, "orderIds" text[], fingerprints text[], status text) where t.id = x.id`;

/** For one transaction, though a day is never divided. */
const ROWS_AT_ONCE = 2000;

function* chunksOf<Row>(rows: Row[]): Generator<Row[]> {
  for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) yield rows.slice(at, at + ROWS_AT_ONCE);
}

type Day = [day: string, lines: [Source, FileLine][]];

/** Adds the lines that are new. It goes some days at a time, so an import that is cut short is finished by repeating it. */
export async function storeLines(engine: Engine, bank: string, sources: Source[], dryRun: boolean): Promise<Stored> {
  const stored: Stored = { added: [], known: 0, absent: 0, idsOf: new Map() };
  const all = sources.flatMap((source) => source.lines.map((line): [Source, FileLine] => [source, line]));
  const days: Day[] = [...Map.groupBy(all, ([, line]) => line.bookedOn)].sort(([a], [b]) => a.localeCompare(b));
  while (days.length > 0) {
    let count = 0;
    const last = days.findIndex(([, lines]) => {
      count += lines.length;
      return count >= ROWS_AT_ONCE;
    });
    const some = days.splice(0, last < 0 ? days.length : last + 1);
    const part = await commit(engine, (tx) => storeDays(engine, tx, bank, some, dryRun));
    for (const line of part.added) stored.added.push(line);
    for (const [line, ids] of part.idsOf) stored.idsOf.set(line, ids);
    stored.known += part.known;
    stored.absent += part.absent;
  }
  return stored;
}

async function storeDays(engine: Engine, tx: Sql, bank: string, days: Day[], dryRun: boolean): Promise<Stored> {
  const quoted = new Map<FileLine, string[]>();
  for (const lines of chunksOf(days.flatMap(([, lines]) => lines.map(([, line]) => line)))) {
    const found = await findQuotedOrders(
      tx,
      lines.map(({ text }) => text),
    );
    for (const [index, line] of lines.entries()) quoted.set(line, found[index] ?? []);
  }
  if (!dryRun) await lockLines(tx);
  const rows = await tx.query<Sighting>(HELD, [bank, days[0]?.[0], days.at(-1)?.[0]]);
  const heldByDay = Map.groupBy(rows, ({ bookedOn }) => bookedOn);
  const added = new Set<Sighting>();
  const changed = new Set<Sighting>();
  const stored = { known: 0, absent: 0, idsOf: new Map<FileLine, string[]>() };

  for (const [day, ofDay] of days) {
    const held: Sighting[] = heldByDay.get(day) ?? [];
    for (const [source, pairs] of Map.groupBy(ofDay, ([source]) => source)) {
      const lines = new Map(pairs.map(([, line]) => [sightingOf(engine, bank, source, line, quoted.get(line)), line]));
      const isWholeDay = source.format !== "notice" && source.from < day && day < source.to;
      const { known, itemised, absent } = compareDay([...lines.keys()], held, isWholeDay);
      stored.known += known.size;
      if (isWholeDay) stored.absent += absent;
      for (const total of itemised) changed.add(Object.assign(total, { status: "itemised" as const }));
      for (const [line, fileLine] of lines) {
        const others = known.get(line);
        const [other] = others ?? [];
        if (!others) {
          line.id = engine.ids.derive("line", bank, day, held.length);
          held.push(line);
          added.add(line);
        } else if (other?.amountMinor === line.amountMinor && learn(other, line)) changed.add(other);
        stored.idsOf.set(fileLine, others?.map(({ id }) => id) ?? [line.id]);
      }
    }
  }
  if (!dryRun) {
    for (const lines of chunksOf([...added])) await tx.query(INSERT, [toJson(lines), engine.clock.now()]);
    for (const lines of chunksOf([...changed.difference(added)])) await tx.query(UPDATE, [toJson(lines)]);
  }
  return { ...stored, added: [...added] };
}

function sightingOf(
  { ids }: Engine,
  bank: string,
  { format }: Source,
  line: FileLine,
  orderIds: string[] = [],
): Sighting {
  const { bookedOn, valueOn, amountMinor, currency, text, bankReference } = line;
  // Salted with the installation's secret, so that nobody can test a guess at an erased text.
  const digest = (value: string): string => `${format}:${ids.derive("key", value).slice(-16)}`;
  return {
    id: "",
    bank,
    bookedOn,
    valueOn,
    amountMinor,
    currency,
    text,
    orderIds,
    format,
    // Banks tell of changes in rates and terms in lines of no amount.
    status: amountMinor === 0 ? "ignored" : "unmatched",
    revision: 0,
    fingerprints: [digest(text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, ""))],
    entry: bankReference === null ? null : digest(bankReference),
  };
}

/** Keeps what another file tells of a held line, and says whether that was anything. One format may cut a reference short. */
function learn(held: Sighting, { fingerprints: [fingerprint = ""], orderIds, text }: Sighting): boolean {
  if (held.fingerprints.includes(fingerprint)) return false;
  held.fingerprints.push(fingerprint);
  if (orderIds.length > held.orderIds.length) Object.assign(held, { orderIds, text });
  else if (held.text.includes("\uFFFD") && !text.includes("\uFFFD")) held.text = text;
  return true;
}
