import { crc32 } from "node:zlib";
import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { type Acting, causeOf } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import type { StatementImport } from "../../core/shapes/statements.ts";
import { timestamp, toJson } from "../../platform/database/table.ts";
import { invalidFields, validate } from "../../platform/errors.ts";
import { id, text } from "../../platform/input.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import { DAY, type Instant, isoTime } from "../../platform/time.ts";
import { reviewPayoutCases } from "../payouts/cases.ts";
import { type FileLine, layoutInput, type StatementFile, unreadable } from "../statement-files/statement-file.ts";
import { ownPart, readBank, readWithAnswers, remember } from "./answers.ts";
import { matchUnmatched, wouldMatch } from "./automatic.ts";
import { describeGap, type Period, standingOf } from "./balances.ts";
import { type Source, storeLines } from "./store.ts";

const options = layoutInput.omit({ currency: true }).extend({
  /** A name in the `banks` setting. */
  bank: id,
  /** Which account in the file is this bank's, where it has several or one that we don't know. */
  account: text(100).optional(),
  /** Says what would happen, and stores nothing. */
  dryRun: z.boolean().default(false),
});

const importInput = options.extend({
  /** The file's bytes, or its text. */
  file: z.union([z.instanceof(Uint8Array<ArrayBufferLike>), z.string()], { error: "must be the file's bytes or text" }),
});

/** What `statements.import` takes. */
export type StatementInput = z.input<typeof importInput>;

export const importRequest = options.extend({ fileBase64: z.string() });

export function decodeRequest({ fileBase64, ...rest }: z.input<typeof importRequest>): StatementInput {
  try {
    return { ...rest, file: Uint8Array.fromBase64(fileBase64) };
  } catch {
    throw invalidFields("invalid_request", [{ field: "fileBase64", message: "must be the file's bytes in base64" }]);
  }
}

const SAMPLE_LINES = 10;

const KEEP_STATEMENT = `
  insert into paidonce.statements
    (id, bank, from_on, to_on, opening_minor, closing_minor, lines_minor, last_day_minor, line_ids, actor, imported_at)
  select id, $2, "from", "to", "openingMinor", "closingMinor", "linesMinor", "lastDayMinor", "lineIds", $3, ${timestamp("$4")}
  from json_to_recordset($1) as x(id text, "from" date, "to" date, "openingMinor" bigint, "closingMinor" bigint,
    "linesMinor" bigint, "lastDayMinor" bigint, "lineIds" text[])
  on conflict do nothing`;

const MATCHED = "select id from paidonce.statement_lines where id = any($1) and status = 'matched'";

interface Statement {
  period: Period;
  lines: FileLine[];
}

function statementsIn(file: StatementFile, isOurs: ReturnType<typeof ownPart>["isOurs"]): Statement[] {
  let end = 0;
  return file.statements.flatMap((statement) => {
    const { from, to, openingMinor, closingMinor, lineCount } = statement;
    end += lineCount;
    if (!isOurs(statement)) return [];
    const lines = file.lines.slice(end - lineCount, end).filter(isOurs);
    const linesMinor = sumOf(lines, ({ amountMinor }) => amountMinor);
    const lastDayMinor = sumOf(lines, ({ bookedOn, amountMinor }) => (bookedOn === to ? amountMinor : 0));
    return { period: { from, to, openingMinor, closingMinor, linesMinor, lastDayMinor }, lines };
  });
}

function sourceOf({ format, headings }: StatementFile, statements: Statement[]): Source {
  const days = statements.flatMap(({ period }) => [period.from, period.to]).sort();
  const isNotice = format === "camt" && statements.every(({ period }) => period.closingMinor === null);
  return {
    format: isNotice ? "notice" : headings === undefined ? format : `table${crc32(headings)}`,
    lines: statements.flatMap(({ lines }) => lines),
    from: days[0] ?? "",
    to: days.at(-1) ?? "",
  };
}

/** Banks book a weekend's transfers on the next working day, and may show them at once. */
const AHEAD_MAX_MS = 7 * DAY;

/** A stored line never changes, and one from the future would make every payout seem overdue. */
function assertNotAhead(statements: Statement[], now: Instant): void {
  const lastDay = isoTime(now + AHEAD_MAX_MS).slice(0, 10);
  const ahead = statements.flatMap(({ lines }) => lines).find(({ bookedOn }) => bookedOn > lastDay);
  if (ahead)
    throw unreadable(
      `A line is dated ${ahead.bookedOn}, which has not come. Check the date order, or export only what is booked.`,
    );
}

/** Reads a bank's file, stores the lines that are new, and matches them. */
export async function importStatement(engine: Engine, input: StatementInput, by?: Acting): Promise<StatementImport> {
  const { db, ids, clock } = engine;
  const { bank: name, file, account, dryRun, ...answers } = validate(importInput, input);
  const cause = causeOf(by);
  const bank = await readBank(engine, name);
  const files = await readWithAnswers(bank, typeof file === "string" ? Buffer.from(file) : file, answers);
  const { numbers, isOurs } = ownPart(bank, files, account);
  const byFile = files.map((each) => ({ file: each, statements: statementsIn(each, isOurs) }));
  const statements = byFile.flatMap((each) => each.statements);
  assertNotAhead(statements, clock.now());
  const sources = byFile.map((each) => sourceOf(each.file, each.statements));

  if (!dryRun) await remember(db, bank, numbers, answers);
  const { added, known, absent, idsOf } = await storeLines(engine, name, sources, dryRun);
  let matchedIds: Set<string>;
  if (dryRun) matchedIds = await wouldMatch(engine, added);
  else {
    const rows = statements.map(({ period, lines }) => {
      const lineIds = [...new Set(lines.flatMap((line) => idsOf.get(line) ?? []))].sort();
      return { ...period, lineIds, id: ids.derive("key", name, JSON.stringify(period), lineIds.join()) };
    });
    await db.query(KEEP_STATEMENT, [toJson(rows), name, cause.actor ?? null, clock.now()]);
    await keepAction(engine, by, `imported a statement of ${name} (new lines: ${added.length})`);
    await matchUnmatched(engine, cause);
    // Another import that runs at the same time may have been the one to match them.
    const matched = await db.query<{ id: string }>(MATCHED, [added.map((line) => line.id)]);
    matchedIds = new Set(matched.map((line) => line.id));
    await reviewPayoutCases(engine);
  }

  const periods = statements.map(({ period }) => period);
  const { gaps } = await standingOf(db, name, dryRun ? { periods, lines: added } : undefined);
  const adjoining = gaps.filter(({ after, before }) => periods.some(({ from, to }) => from <= before && after <= to));
  const leftOut = sumOf(files, ({ lines }) => lines.length) - added.length - known;
  const warnings = [
    ...files.flatMap((each) => each.warnings),
    ...adjoining.map((gap) => describeGap(gap, bank.currency)),
  ];
  if (leftOut > 0) warnings.push(`Lines of another account or currency were left out: ${leftOut}.`);
  if (absent > 0)
    warnings.push(`The file lacks lines that earlier ones had for its days: ${absent}. Check that it is of "${name}".`);
  const matched = added.filter((line) => matchedIds.has(line.id)).length;
  return {
    bank: name,
    dryRun,
    added: added.length,
    known,
    matched,
    unmatched: added.filter(({ status }) => status === "unmatched").length - matched,
    pending: sumOf(files, ({ pending }) => pending),
    warnings,
    sample: added
      .slice(0, SAMPLE_LINES)
      .map(({ bookedOn, amountMinor, currency, text }) => ({ bookedOn, amountMinor, currency, text })),
  };
}
