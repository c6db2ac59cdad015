import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { unzipSync } from "fflate";
import { invalidFields, messageOf, PaidonceError, validate } from "../../platform/errors.ts";
import { readCamt } from "./camt.ts";
import { readMt940 } from "./mt940.ts";
import { readOfx } from "./ofx.ts";
import { csvRows, excelRows } from "./sheets.ts";
import { assertWithinLimit, type Layout, layoutInput, type StatementFile, unreadable } from "./statement-file.ts";
import { readTable } from "./table.ts";

const ZIP = "PK\x03\x04";

const OTHER_FORMATS: [start: RegExp, name: string][] = [
  [/^%PDF/, "a PDF"],
  [/^\xD0\xCF.\xE0/, "an Excel file in the old .xls format, or one with a password"],
  [/^\s*<(!doctype html|html|table)/i, "a web page, which some banks name .xls"],
  [/^!Type:/i, "a QIF file"],
  [/^01,.*\/\s+02,/, "a BAI2 file"],
];

/** Reads a bank's file, whatever its name. It throws rather than guess: `statement_unclear` names what must be said. */
export async function readStatementFile(bytes: Uint8Array, answers: Layout = {}): Promise<StatementFile> {
  return (await readStatementFiles(bytes, answers)).reduce((all, { lines, statements, pending, warnings }) => ({
    format: all.format,
    lines: all.lines.concat(lines),
    statements: all.statements.concat(statements),
    pending: all.pending + pending,
    warnings: all.warnings.concat(warnings),
  }));
}

/** The same, with the files of an archive kept apart, as one may repeat another's lines. */
export async function readStatementFiles(bytes: Uint8Array, answers: Layout): Promise<StatementFile[]> {
  const layout = validate(layoutInput, answers);
  assertWithinLimit(bytes.length);
  const start = Buffer.from(bytes.subarray(0, 512)).toString("latin1");
  const [, other] = OTHER_FORMATS.find(([pattern]) => pattern.test(start)) ?? [];
  if (other) throw unreadable(`This is ${other}. Export the statement as CAMT.053, MT940, OFX, CSV or .xlsx.`);
  return start.startsWith(ZIP) ? readZip(bytes, layout) : [readText(bytes, layout)];
}

function readText(bytes: Uint8Array, layout: Layout): StatementFile {
  let text: string;
  try {
    text = legacyHookDecode(bytes, layout.encoding);
  } catch {
    throw invalidFields("invalid_request", [
      { field: "encoding", message: "must be an encoding such as windows-1252" },
    ]);
  }
  const head = text.slice(0, 4096).trimStart();
  if (head === "") throw unreadable("The file is empty.");
  if (head.includes("\0")) throw unreadable("This is not text in UTF-8, or in UTF-16 with a byte order mark.");
  let file: StatementFile;
  if (/<OFX>/i.test(head)) file = readOfx(text, layout);
  else if (head.startsWith("<")) file = readCamt(text.trimStart(), layout);
  else if (/:(60[FM]:[CD]\d|61:\d{6}|34F:)/.test(head)) file = readMt940(text, layout);
  else file = readTable("csv", csvRows(text), layout);
  if (file.lines.some((line) => line.text.includes("\uFFFD")))
    file.warnings.push(
      "Some letters in the descriptions are not UTF-8. To read them, name the encoding, such as windows-1252.",
    );
  return file;
}

/** An Excel workbook, or the several statements that some banks give in one archive. */
async function readZip(bytes: Uint8Array, layout: Layout): Promise<StatementFile[]> {
  let unpackedBytes = 0;
  let files: Record<string, Uint8Array>;
  try {
    files = unzipSync(bytes, {
      filter({ name, originalSize }) {
        unpackedBytes += originalSize;
        assertWithinLimit(unpackedBytes);
        return !/\/$|(^|\/)(\.|__MACOSX)/.test(name);
      },
    });
  } catch (error) {
    throw error instanceof PaidonceError
      ? error
      : unreadable(`The archive is damaged (${messageOf(error)}). Download it again.`);
  }
  if ("xl/workbook.xml" in files) return [readTable("excel", await excelRows(bytes), layout)];
  if ("mimetype" in files) throw unreadable("This is an OpenDocument file. Save it as .xlsx or CSV.");
  const [first, ...rest] = Object.keys(files)
    .sort()
    .map((name) => readText(files[name] as Uint8Array, layout));
  if (!first) throw unreadable("The archive is empty.");
  // Two formats may tell of the same lines, and nothing says which are repeats.
  if (rest.some(({ format }) => format !== first.format))
    throw unreadable("The archive mixes formats. Unpack it, and import each file.");
  return [first, ...rest];
}
