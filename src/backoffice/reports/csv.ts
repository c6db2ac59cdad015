import { stringify } from "csv-stringify/sync";
import type { Page } from "../../platform/database/pages.ts";

/** Text that a spreadsheet should read as a number or a time. Only our own figures are written this way. */
interface Literal {
  literal: string;
}

export type Cell = string | number | Literal | null | undefined;

export type Columns<Row> = Record<string, (row: Row) => Cell>;

const FORMULA = /^[\s=+\-@＝＋－＠]/;

/** What Excel would rewrite: leading zeros, twelve digits or more, exponents, and digits that could be a date. */
const NUMBER_LIKE = /^(?![1-9]\d{0,10}$)[\d.][\d.,:/ -]*(e[+-]?\d+)?$/i;

/** CSV has no types, so a leading apostrophe is the one way to keep such text as it is without writing a formula. */
function asText(text: string): string {
  return FORMULA.test(text) || NUMBER_LIKE.test(text) ? `'${text}` : text;
}

function encode(records: Cell[][], bom = false): Uint8Array {
  return Buffer.from(
    stringify(records, {
      bom,
      record_delimiter: "windows",
      quoted_string: true,
      cast: { string: asText, object: (cell) => String(cell.literal) },
    }),
  );
}

/** Reads a page only when the reader wants more. The first is read at once, so that a failure comes before any byte. */
export async function csvStream<Row>(
  columns: Columns<Row>,
  readPage: (cursor?: string) => Promise<Page<Row>>,
): Promise<ReadableStream<Uint8Array>> {
  const cells = Object.values(columns);
  const send = (stream: ReadableStreamDefaultController<Uint8Array>, { data, next }: Page<Row>): string | null => {
    if (data.length > 0) stream.enqueue(encode(data.map((row) => cells.map((cell) => cell(row)))));
    if (next === null) stream.close();
    return next;
  };
  const first = await readPage();
  let cursor: string | null = null;
  return new ReadableStream({
    start(stream) {
      stream.enqueue(encode([Object.keys(columns)], true));
      cursor = send(stream, first);
    },
    async pull(stream) {
      if (cursor !== null) cursor = send(stream, await readPage(cursor));
    },
  });
}
