import { buffer } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import PdfDocument from "pdfkit";
import type { Language } from "../../../core/settings/language.ts";
import type { Invoice } from "../../../core/shapes/invoices.ts";
import { type Grid, type Sheet, sheetOf } from "../sheet.ts";
import { type Line, type TextStyle, Typesetter } from "./typesetter.ts";

// A4, in points.
const [PAGE_WIDTH, PAGE_HEIGHT] = [595, 842];
const MARGIN = 50;
const WIDTH = PAGE_WIDTH - 2 * MARGIN;
const BOTTOM = PAGE_HEIGHT - MARGIN - 20;
const GAP = 14;
const LEADING = 1.5;
const ROW_PADDING = 4;
const FIRST_COLUMN_MIN = 110;

const TITLE: TextStyle = { size: 18, bold: true };
const TOTAL: TextStyle = { size: 12, bold: true };
const PLAIN: TextStyle = { size: 9.5 };
const STRONG: TextStyle = { ...PLAIN, bold: true };
const QUIET: TextStyle = { size: 8.5, colour: "#555e6e" };

/** Lines in a column. `start` is measured from the side where reading starts. */
interface Cell {
  lines: Line[];
  start: number;
  width: number;
  alignEnd?: boolean;
}

const heightOf = (cells: Cell[]): number =>
  Math.max(...cells.map(({ lines }) => lines.reduce((sum, { style }) => sum + style.size * LEADING, 0)));

/** Fills pages from the top, and mirrors them for a language that runs from the right. */
class Paper {
  y = MARGIN;
  readonly type: Typesetter;
  readonly #pdf: PDFKit.PDFDocument;
  readonly #isMirrored: boolean;

  constructor(pdf: PDFKit.PDFDocument, direction: Language["direction"]) {
    this.#pdf = pdf;
    this.#isMirrored = direction === "rtl";
    this.type = new Typesetter(pdf);
  }

  cell(text: string, style: TextStyle, start = 0, width = WIDTH, alignEnd = false): Cell {
    return { lines: this.type.lines(text, style, width), start, width, alignEnd };
  }

  /** Starts a new page unless this much fits on the present one, and tells whether it did. */
  makeRoom(height: number): boolean {
    if (this.y + height <= BOTTOM) return false;
    this.#pdf.addPage();
    this.y = MARGIN;
    return true;
  }

  row(cells: Cell[]): void {
    this.makeRoom(heightOf(cells));
    this.place(cells, this.y);
    this.y += heightOf(cells);
  }

  place(cells: Cell[], top: number): void {
    for (const { lines, start, width, alignEnd } of cells) {
      let y = top;
      for (const line of lines) {
        const offset = alignEnd ? start + width - line.width : start;
        const x = MARGIN + (this.#isMirrored ? WIDTH - offset - line.width : offset);
        this.type.draw(line, x, y + line.style.size * 1.1);
        y += line.style.size * LEADING;
      }
    }
  }

  ruledRow(cells: Cell[]): void {
    this.row(cells);
    this.y += ROW_PADDING;
    this.#pdf.moveTo(MARGIN, this.y).lineTo(MARGIN + WIDTH, this.y);
    this.#pdf.lineWidth(0.5).stroke("#d5d9e0");
    this.y += ROW_PADDING;
  }
}

/** Long addresses go on to the next page, a line at a time. */
function parties(paper: Paper, sheet: Sheet): void {
  const width = (WIDTH - GAP) / 2;
  const columns = sheet.parties.map(({ label, lines }) =>
    [label, ...lines].flatMap((text, place) => paper.type.lines(text, [QUIET, STRONG][place] ?? PLAIN, width)),
  );
  for (let at = 0; columns.some((lines) => at < lines.length); at++)
    paper.row(columns.map((lines, place) => ({ lines: lines.slice(at, at + 1), start: place * (width + GAP), width })));
}

/** Each column of figures is as wide as it needs, and the words have the rest. The heading is repeated on each page. */
async function table(paper: Paper, { head, rows }: Grid): Promise<void> {
  const widthOf = (text = "", style = PLAIN): number => paper.type.lines(text, style)[0]?.width ?? 0;
  const needed = head
    .slice(1)
    .map((label, place) => GAP + Math.max(widthOf(label, QUIET), ...rows.map((row) => widthOf(row[place + 1]))));
  const neededInAll = needed.reduce((sum, width) => sum + width, 0);
  const squeeze = Math.min((WIDTH - FIRST_COLUMN_MIN) / neededInAll, 1.25);
  const widths = [WIDTH - neededInAll * squeeze, ...needed.map((width) => width * squeeze)];
  const cells = (texts: string[], style: TextStyle): Cell[] => {
    let end = 0;
    return widths.map((width, place) => {
      end += width;
      const gap = place === 0 ? 0 : GAP / 2;
      return paper.cell(texts[place] ?? "", style, end - width + gap, width - gap, place > 0);
    });
  };
  const heading = cells(head, QUIET);
  paper.y += GAP;
  for (const [place, texts] of rows.entries()) {
    const row = cells(texts, PLAIN);
    const height = heightOf(row) + (place === 0 ? heightOf(heading) + 2 * ROW_PADDING : 0);
    if (paper.makeRoom(height) || place === 0) paper.ruledRow(heading);
    paper.ruledRow(row);
    // A long document must not keep webhooks waiting.
    await setImmediate();
  }
}

function totals(paper: Paper, sheet: Sheet): void {
  const rows = sheet.totals.map(([label, value], place) => {
    const style = place === sheet.totals.length - 1 ? TOTAL : PLAIN;
    return [paper.cell(label, style, WIDTH - 300, 140), paper.cell(value, style, WIDTH - 155, 155, true)];
  });
  paper.y += GAP / 2;
  paper.makeRoom(rows.reduce((sum, row) => sum + heightOf(row), 0));
  for (const row of rows) paper.row(row);
}

/** The same document in the same words gives the same bytes. */
export async function invoicePdf(invoice: Invoice, language: Language): Promise<Buffer<ArrayBuffer>> {
  const sheet = sheetOf(invoice, language);
  const pdf = new PdfDocument({
    size: [PAGE_WIDTH, PAGE_HEIGHT],
    margin: 0,
    // No built-in font is loaded.
    font: "",
    bufferPages: true,
    pdfVersion: "1.7",
    lang: language.language,
    info: { Title: invoice.number, Author: invoice.seller.name ?? "", CreationDate: new Date(invoice.issuedAt) },
  });
  const paper = new Paper(pdf, language.direction);

  paper.row([paper.cell(sheet.title, TITLE)]);
  paper.y += GAP;
  parties(paper, sheet);
  paper.y += GAP;
  for (const [label, value] of sheet.facts)
    paper.row([paper.cell(label, { ...QUIET, size: PLAIN.size }, 0, 100), paper.cell(value, PLAIN, 110, WIDTH - 110)]);
  await table(paper, sheet.items);
  if (sheet.taxes) await table(paper, sheet.taxes);
  totals(paper, sheet);
  paper.y += GAP;
  const lack = paper.type.lackedLetters ? [language.plainText("invoiceUnprintable")] : [];
  for (const note of [...sheet.notes, ...lack]) paper.row([paper.cell(note, QUIET)]);

  const { count } = pdf.bufferedPageRange();
  for (let page = 1; page <= count; page++) {
    pdf.switchToPage(page - 1);
    const place = language.plainText("invoicePageNumber", { page: String(page), pages: String(count) });
    paper.place([paper.cell(invoice.number, QUIET), paper.cell(place, QUIET, 0, WIDTH, true)], PAGE_HEIGHT - MARGIN);
  }
  pdf.end();
  return Buffer.from(await buffer(pdf));
}
