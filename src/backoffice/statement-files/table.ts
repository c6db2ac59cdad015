import { describeAmount } from "../../platform/money/amounts.ts";
import { isCurrency } from "../../platform/money/currencies.ts";
import { isHeading, type Row, type Table, tableOf } from "./columns.ts";
import { dateReader } from "./dates.ts";
import { bare, MONEY_IN, MONEY_OUT, NOT_BOOKED, type Role, SUMMARY } from "./headings.ts";
import {
  addStatement,
  currencyOf,
  emptyFile,
  type FileLine,
  type Layout,
  oneLine,
  question,
  quoted,
  type StatementFile,
  unreadable,
} from "./statement-file.ts";
import { currencyIn, decimalMarkOf, figureMinor, signed, type WrittenSum, writtenSum } from "./sums.ts";

const MONEY_ROLES = ["amount", "debit", "credit", "fee", "balance"] as const;
type MoneyRole = (typeof MONEY_ROLES)[number];

/** A row that moves money, before its marks and signs are understood. */
interface Entry extends Pick<FileLine, "bookedOn" | "valueOn" | "currency" | "bankReference"> {
  where: string;
  words: string[];
  sums: Partial<Record<MoneyRole, WrittenSum>>;
  /** The way that the row says its money went, in words. */
  direction: "in" | "out" | null;
}

interface Movement {
  entry: Entry;
  amountMinor: number;
  feeMinor: number;
  balanceMinor: number | null;
}

/** Reads the rows of a CSV file or a sheet. */
export function readTable(format: "csv" | "excel", rows: Row[], layout: Layout): StatementFile {
  const file = emptyFile(format);
  const table = tableOf(rows, layout);
  file.headings = table.heading.map(bare).filter(Boolean).join();
  const entries = entriesOf(table, layout, file);
  const figures = entries.flatMap(({ sums }) => Object.values(sums).map(({ figure }) => figure));
  for (const [currency, same] of Map.groupBy(entries, (entry) => entry.currency)) {
    const mark = decimalMarkOf(figures, currency, layout);
    const movements = movementsOf(same, layout, ({ sums, where }, role) => {
      const sum = sums[role];
      return sum
        ? signed(figureMinor(sum.figure, mark, currency, where), sum.sign === "minus" || sum.sign === "debit")
        : null;
    });
    addMovements(file, currency, movements);
  }
  return file;
}

function entriesOf({ rows, places, textPlaces, unit, heading }: Table, layout: Layout, file: StatementFile): Entry[] {
  const cellOf = ({ cells }: Row, role: Role): string => cells[places[role] ?? -1] ?? "";
  const dayOf = dateReader(
    rows.flatMap((row) => [cellOf(row, "date"), cellOf(row, "valueDate")]),
    layout,
  );
  const entries: Entry[] = [];
  let open: Entry | undefined;
  for (const row of rows) {
    const where = `Line ${row.number}`;
    const date = cellOf(row, "date");
    const words = textPlaces.map((place) => row.cells[place] ?? "");
    const bookedOn = dayOf(date);
    const filled = MONEY_ROLES.filter((role) => !/^[-–—]?$|^(n\/a|null)$/i.test(cellOf(row, role)));
    const movesMoney = filled.some((role) => role !== "balance");
    const isPending = NOT_BOOKED.has(bare(date)) || NOT_BOOKED.has(bare(cellOf(row, "status")));
    // Some banks go on with a description in a row of its own.
    if (!date && filled.length === 0) open?.words.push(...words);
    else open = undefined;
    if (isPending) file.pending++;
    const isSummary = row.cells.some(
      (cell) => SUMMARY.test(cell) && (!bookedOn || /balance|forward|saldo/i.test(cell)),
    );
    if (isPending || isSummary || (!bookedOn && isHeading(row.cells))) continue;
    if (bookedOn && heading.length > 0 && row.cells.slice(heading.length).some((cell) => /^\d/.test(cell)))
      throw unreadable(`${where} has more cells than there are headings. A sum or a text may have lost its quotes.`);
    if (!movesMoney) {
      if (bookedOn && filled.length === 0) file.warnings.push(`${where} has a date and no sum, and was left out.`);
      continue;
    }
    if (!bookedOn)
      throw unreadable(`${where} has a sum, but ${date ? `${quoted(date)} is not a date with its year` : "no date"}.`);
    const sums: Entry["sums"] = {};
    for (const role of filled) {
      const sum = writtenSum(cellOf(row, role));
      if (!sum) throw unreadable(`${where}: ${quoted(cellOf(row, role))} is not a sum.`);
      sums[role] = sum;
    }
    const given = cellOf(row, "currency") || (unit && isCurrency(unit) ? unit : layout.currency);
    const main = sums.amount ?? sums.credit ?? sums.debit;
    const way = bare(cellOf(row, "direction"));
    open = {
      where,
      bookedOn,
      valueOn: dayOf(cellOf(row, "valueDate")),
      currency: currencyOf(currencyIn({ figure: "", sign: null, unit: main?.unit || unit || "" }, given), layout),
      bankReference: cellOf(row, "id") || null,
      words,
      sums,
      direction:
        MONEY_IN.has(way) || main?.sign === "credit"
          ? "in"
          : MONEY_OUT.has(way) || main?.sign === "debit"
            ? "out"
            : null,
    };
    entries.push(open);
  }
  return entries;
}

/** How many rows' balances follow from the row before, less how many don't. */
function fit(movements: Movement[]): number {
  let score = 0;
  movements.forEach((movement, index) => {
    const expected = expectedBalance(movements[index - 1], movement);
    if (expected !== null) score += expected === movement.balanceMinor ? 1 : -1;
  });
  return score;
}

function expectedBalance(
  before: Movement | undefined,
  { amountMinor, feeMinor, balanceMinor }: Movement,
): number | null {
  return balanceMinor === null || typeof before?.balanceMinor !== "number"
    ? null
    : before.balanceMinor + amountMinor - feeMinor;
}

/** Settles the sign, the fees and the order of the rows: by the running balance where there is one, or else by asking. */
function movementsOf(
  entries: Entry[],
  layout: Layout,
  minorOf: (entry: Entry, role: MoneyRole) => number | null,
): Movement[] {
  const read = entries.map((entry) => {
    const [amount, debit, credit, fee, balance] = MONEY_ROLES.map((role) => minorOf(entry, role));
    return {
      entry,
      amount: amount ?? null,
      debit: debit ?? 0,
      credit: credit ?? 0,
      fee: Math.abs(fee ?? 0),
      balance: balance ?? null,
    };
  });
  const count = (test: (row: (typeof read)[number]) => boolean): number => read.filter(test).length;
  // Whichever sign most debits have means "out", and the other one takes a debit back.
  const debitSign = count(({ debit }) => debit < 0) > count(({ debit }) => debit > 0) ? 1 : -1;
  const movementsIf = (unsigned: Layout["unsigned"], fees: Layout["fees"]): Movement[] => {
    const movements = read.map(({ entry, amount, debit, credit, fee, balance }): Movement => {
      const { direction } = entry;
      const plain =
        amount !== null && direction
          ? signed(Math.abs(amount), direction === "out")
          : signed(amount ?? 0, unsigned === "out" && entry.sums.amount?.sign !== "plus");
      return {
        entry,
        amountMinor: plain + credit + debitSign * debit,
        feeMinor: fees === "separate" ? fee : 0,
        balanceMinor: balance,
      };
    });
    const reversed = movements.toReversed();
    const isNewestFirst = (entries[0]?.bookedOn ?? "") > (entries.at(-1)?.bookedOn ?? "");
    const [forwards, backwards] = [fit(movements), fit(reversed)];
    return backwards > forwards || (backwards === forwards && isNewestFirst) ? reversed : movements;
  };
  /** The choice that the balances bear out, if they bear out one and not the other. */
  const proven = <Choice>(choices: [Choice, Choice], make: (choice: Choice) => Movement[]): Choice | undefined => {
    const [first = 0, second = 0] = choices.map((choice) => fit(make(choice)));
    return first === second || Math.max(first, second) <= 0 ? undefined : choices[first > second ? 0 : 1];
  };

  const unmarked = read.find(
    ({ amount, entry }) => amount && amount > 0 && !entry.direction && entry.sums.amount?.sign === null,
  );
  const saysOut = count(({ amount, entry }) => entry.direction === "out" || (amount ?? 0) < 0) > 0;
  const saysIn = count(({ amount, entry }) => amount !== null && entry.direction === "in") > 0;
  // A card's statement marks only what was paid in.
  const bySigns = !unmarked || saysOut ? "in" : saysIn ? "out" : undefined;
  const byBalance = (fees: Layout["fees"]): Layout["unsigned"] =>
    proven<Layout["unsigned"]>(["in", "out"], (choice) => movementsIf(choice, fees));
  const unsigned = layout.unsigned ?? bySigns ?? byBalance("included") ?? byBalance("separate");
  if (!unsigned) {
    const example = quoted(unmarked?.entry.sums.amount?.figure ?? "");
    throw question(
      "unsigned",
      `No sum has a sign, so ${example} could be money in or money out. Say which way such sums went.`,
    );
  }
  const hasFees = count(({ fee }) => fee > 0) > 0;
  const fees = hasFees
    ? (proven<Layout["fees"]>(["separate", "included"], (choice) => movementsIf(unsigned, choice)) ?? layout.fees)
    : "included";
  if (!fees)
    throw question(
      "fees",
      "The file has a column of fees. Say whether each is separate from its amount, or included in it.",
    );
  return movementsIf(unsigned, fees);
}

const BREAKS_TOLD_MAX = 5;

function addMovements(file: StatementFile, currency: string, movements: Movement[]): void {
  const lines = movements.flatMap(
    ({ entry: { bookedOn, valueOn, bankReference, words }, amountMinor, feeMinor }): FileLine[] => {
      const line = { bookedOn, valueOn, amountMinor, currency, text: oneLine(words), bankReference, account: null };
      const fee = { ...line, amountMinor: -feeMinor, text: oneLine(["Fee:", line.text]) };
      return feeMinor === 0 ? [line] : amountMinor === 0 ? [fee] : [line, fee];
    },
  );
  const breaks = movements.flatMap((movement, index) => {
    const expected = expectedBalance(movements[index - 1], movement);
    if (expected === null || expected === movement.balanceMinor) return [];
    const [ours, theirs] = [expected, movement.balanceMinor ?? 0].map((sum) => describeAmount(sum, currency));
    return `${movement.entry.where} leads to a balance of ${ours}, but the bank gives ${theirs}.`;
  });
  file.warnings.push(...breaks.slice(0, BREAKS_TOLD_MAX));
  if (breaks.length > BREAKS_TOLD_MAX)
    file.warnings.push(`The balance doesn't follow on ${breaks.length - BREAKS_TOLD_MAX} more lines.`);
  const [first] = movements;
  const openingMinor =
    typeof first?.balanceMinor === "number" ? first.balanceMinor - first.amountMinor + first.feeMinor : null;
  addStatement(file, lines, {
    account: null,
    currency,
    openingMinor,
    closingMinor: movements.at(-1)?.balanceMinor ?? null,
  });
}
