import { stringify } from "csv-stringify/sync";
import type { Engine } from "../../core/engine/engine.ts";
import { invalidFields } from "../../platform/errors.ts";
import { formatAmount, sumOf } from "../../platform/money/amounts.ts";
import { DAY, type Instant, isoTime } from "../../platform/time.ts";
import { periodsOf, wallClock } from "../reports/periods.ts";
import type { Selection } from "./selection.ts";
import { type SumBooks, sidesOf } from "./sides.ts";

/** One account's net movement in one day's or month's journal. */
interface Line {
  firstDate: string;
  lastDate: string;
  account: string;
  description: string;
  /** Debits are positive. */
  amountMinor: number;
  currency: string;
}

interface Program {
  name: string;
  /** What it imports from one file, the headings included. */
  rowsMax: number;
  columns: Record<string, (line: Line, selection: Selection, engine: Engine) => string>;
}

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const PROGRAMS: Record<"xero" | "quickbooks", Program> = {
  xero: {
    name: "Xero",
    rowsMax: 300,
    columns: {
      // Xero makes one journal of the rows that share a narration and a date.
      "*Narration": ({ firstDate, lastDate, currency }, { title }) =>
        `${title}, ${currency}, ${firstDate === lastDate ? "" : `${firstDate} to `}${lastDate}`,
      // A month's name is read the same way in every region.
      "*Date": ({ lastDate }) => {
        const { day, month, year } = Temporal.PlainDate.from(lastDate);
        return `${day} ${MONTHS[month - 1]} ${year}`;
      },
      Description: (line) => line.description,
      "*AccountCode": (line) => line.account,
      "*TaxRate": (_line, _selection, { settings }) => settings.books.xeroTaxRate,
      "*Amount": (line) => formatAmount(line.amountMinor, line.currency),
    },
  },
  quickbooks: {
    name: "QuickBooks",
    rowsMax: 1000,
    columns: {
      // The same period always has the same number, so that QuickBooks can tell a second import. It takes 21 characters.
      "Journal No.": ({ firstDate, lastDate, currency }, { mark }) =>
        [mark, ...[firstDate, lastDate].map((date) => date.slice(2).replaceAll("-", "")), currency].join("-"),
      "Journal Date": (line) => line.lastDate,
      "Account Name": (line) => line.account,
      Description: (line, { title }) => `${title}: ${line.description}`,
      Debits: ({ amountMinor, currency }) => (amountMinor > 0 ? formatAmount(amountMinor, currency) : ""),
      Credits: ({ amountMinor, currency }) => (amountMinor < 0 ? formatAmount(-amountMinor, currency) : ""),
    },
  },
};

/** Longer than this, an interval is summed by month unless days are asked for. */
const DAYS_MAX = 366;

function refuse(field: string, message: string): never {
  throw invalidFields("invalid_request", [{ field, message }]);
}

/** These programs import only a few hundred rows, so each day is one journal, or each month where days would not fit. */
export async function manualJournals(
  engine: Engine,
  format: keyof typeof PROGRAMS,
  selection: Selection,
  sumBooks: SumBooks,
  by?: "day" | "month",
): Promise<string> {
  const { name, rowsMax, columns } = PROGRAMS[format];
  const sums = (await sumBooks(selection.from, selection.to)).filter(selection.includes);
  const currencies = [...new Set(sums.map(({ currency }) => currency))].sort();
  if (currencies.length > 1)
    refuse("currency", `must be one of ${currencies.join(", ")}, since ${name} reads a whole file as one currency`);
  const isLong = selection.to - selection.from > DAYS_MAX * DAY;
  for (const period of by ? [by] : isLong ? (["month"] as const) : (["day", "month"] as const)) {
    const lines = await linesBy(engine, selection, sumBooks, period, rowsMax - 1);
    if (!lines) continue;
    const rows = lines.map((line) => Object.values(columns).map((cell) => cell(line, selection, engine)));
    return stringify([Object.keys(columns), ...rows], { record_delimiter: "windows" });
  }
  const remedy = `Export a shorter interval${by === "day" ? ", or by month" : ""}`;
  refuse("to", `gives more than the ${rowsMax} rows that ${name} imports from one file. ${remedy}`);
}

/** Null if there are more than `linesMax`. */
async function linesBy(
  engine: Engine,
  { timeZone, includes, nameOf, ...interval }: Selection,
  sumBooks: SumBooks,
  by: "day" | "month",
  linesMax: number,
): Promise<Line[] | null> {
  const local = wallClock(timeZone);
  const dateOf = (at: Instant): string => local(isoTime(at)).slice(0, 10);
  const lines: Line[] = [];
  for (const { from, to } of periodsOf(interval, timeZone, by)) {
    const sums = (await sumBooks(from, to)).filter(includes);
    const sides = sums.flatMap((sum) => sidesOf(engine, sum).map((side) => ({ ...side, currency: sum.currency })));
    const described = Map.groupBy(sides, ({ ledgerAccount, name }) =>
      [ledgerAccount.replaceAll("_", " "), name].filter(Boolean).join(", "),
    );
    const dates = { firstDate: dateOf(from), lastDate: dateOf(to - 1) };
    for (const [description, alike] of described) {
      const [side] = alike;
      const amountMinor = sumOf(alike, (each) => each.amountMinor);
      if (amountMinor !== 0)
        lines.push({ ...dates, account: nameOf(side), description, amountMinor, currency: side.currency });
    }
    if (lines.length > linesMax) return null;
  }
  return lines;
}
