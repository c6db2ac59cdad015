import { parse } from "csv-parse/sync";
import { messageOf } from "../../platform/errors.ts";
import { isHeading, isMovement, type Row } from "./columns.ts";
import { unreadable } from "./statement-file.ts";

/** No statement has wider rows, and the search for its columns grows with their width. */
const COLUMNS_MAX = 200;

function rowsOf(table: string[][]): Row[] {
  return table.flatMap((written, index) => {
    // Excel keeps a number's zeros by writing it as ="007".
    const cells = written.slice(0, COLUMNS_MAX).map((cell) => cell.trim().replace(/^="(.*)"$/, "$1"));
    return cells.some(Boolean) ? { number: index + 1, cells } : [];
  });
}

/** How much a table looks like a statement. A heading that we know outweighs all else. */
function likeness(rows: Row[]): number {
  const sample = rows.slice(0, 200);
  return (
    sample.filter(({ cells }) => isMovement(cells)).length + (sample.some(({ cells }) => isHeading(cells)) ? 1000 : 0)
  );
}

const CSV = { relax_column_count: true, relax_quotes: true, ltrim: true, record_delimiter: ["\r\n", "\n", "\r"] };

export function csvRows(text: string): Row[] {
  const read = (delimiter: string, to?: number): Row[] =>
    rowsOf(parse(text, { ...CSV, delimiter, to, ltrim: delimiter !== "\t" }));
  const score = (delimiter: string): number => {
    try {
      return likeness(read(delimiter, 200));
    } catch {
      return 0;
    }
  };
  // The comma is last, since it also splits a decimal comma and can seem to fit.
  const [best] = ["\t", ";", "|", ","]
    .map((delimiter) => ({ delimiter, score: score(delimiter) }))
    .sort((a, b) => b.score - a.score);
  try {
    return read(best?.score ? best.delimiter : ",");
  } catch (error) {
    throw unreadable(`The CSV is damaged: ${messageOf(error).slice(0, 200)}.`);
  }
}

/** A number as Excel shows it, without the binary noise that it stores, and with a mark that can only be decimal. */
function shownNumber(stored: string): string {
  const value = Number(Number(stored).toFixed(6));
  return /^\d{15,}$/.test(stored) ? stored : String(value).replace(/\.\d{3}$/, "$&0");
}

/** The rows of the one sheet that holds a statement. */
export async function excelRows(bytes: Uint8Array): Promise<Row[]> {
  const { default: readWorkbook } = await import("read-excel-file/node");
  const sheets = await readWorkbook(Buffer.from(bytes), { parseNumber: shownNumber }).catch((error) => {
    throw unreadable(`The Excel file is damaged (${messageOf(error).slice(0, 200)}). Download it again.`);
  });
  const shown = (cell: unknown): string =>
    cell instanceof Date ? (cell.toJSON()?.slice(0, 10) ?? "") : String(cell ?? "");
  const tables = sheets.map(({ data }) => rowsOf(data.map((cells) => cells.map(shown))));
  const statements = tables.filter((rows) => likeness(rows) >= 1000);
  if (statements.length > 1) throw unreadable("Several sheets hold a statement. Save each as a file of its own.");
  return tables.sort((a, b) => likeness(b) - likeness(a))[0] ?? [];
}
