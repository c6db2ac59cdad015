import { looksLikeDate } from "./dates.ts";
import { bare, headingOf, MONEY_IN, MONEY_OUT, type Role } from "./headings.ts";
import { type Layout, question, quoted, unreadable } from "./statement-file.ts";
import { writtenSum } from "./sums.ts";

export interface Row {
  /** Its line in the file, counting from 1. */
  number: number;
  cells: string[];
}

/** Each role's column, counting from 0. */
type Places = Partial<Record<Role, number>>;

export interface Table {
  heading: string[];
  rows: Row[];
  places: Places;
  /** The columns that describe a line. */
  textPlaces: number[];
  /** The currency that a heading of sums names. */
  unit: string | undefined;
}

/** No bank's preamble is longer, and this many rows show what each column holds. */
const SAMPLE = 200;

const hasMoney = ({ amount, debit, credit }: Places): boolean =>
  amount !== undefined || (debit !== undefined && credit !== undefined);

function placesIn(heading: string[]): Places {
  const known = heading.flatMap((cell, place) => {
    const found = headingOf(cell);
    return found ? { ...found, place } : [];
  });
  known.sort((a, b) => b.rank - a.rank || b.place - a.place);
  const places: Places = Object.fromEntries(known.map(({ role, place }) => [role, place]));
  return { ...places, date: places.date ?? places.valueDate };
}

/** A date, and a sum in another cell. */
export function isMovement(cells: string[]): boolean {
  const date = cells.findIndex(looksLikeDate);
  return date >= 0 && cells.some((cell, place) => place !== date && writtenSum(cell) !== null);
}

export function isHeading(cells: string[]): boolean {
  const places = placesIn(cells);
  return places.date !== undefined && hasMoney(places);
}

/** Finds the table in a file's rows, and what each column is: by a person's answer, by its heading, or by the balance. */
export function tableOf(all: Row[], layout: Layout): Table {
  const sample = all.slice(0, SAMPLE);
  let start = sample.findIndex(({ cells }) => isHeading(cells)) + 1;
  let heading = sample[start - 1]?.cells ?? [];
  if (start === 0) {
    const movements = sample.filter(({ cells }) => isMovement(cells));
    // A preamble can hold a date and a sum too, in a row of another width.
    const [usual] = [...Map.groupBy(movements, ({ cells }) => cells.length).values()].sort(
      (a, b) => b.length - a.length,
    );
    if (!usual)
      throw unreadable("No row has both a date with its year and a sum, so this is not a statement that we can read.");
    start = all.indexOf(usual[0]);
    const above = sample[start - 1]?.cells ?? [];
    heading = above.filter(Boolean).length > 1 && !above.some((cell) => writtenSum(cell)) ? above : [];
  }
  const rows = all.slice(start);
  const answered = answeredPlaces(heading, layout);
  const named = placesIn(heading);
  if (answered.amount !== undefined) Object.assign(named, { debit: undefined, credit: undefined });
  if (answered.debit !== undefined) named.amount = undefined;
  const places = { ...named, ...answered };
  if (places.debit !== undefined && places.credit !== undefined) places.amount = undefined;
  else Object.assign(places, { debit: undefined, credit: undefined });

  const movements = rows.slice(0, SAMPLE).flatMap(({ cells }) => (isMovement(cells) ? [cells] : []));
  const width = Math.max(heading.length, ...movements.map((cells) => cells.length));
  const columns = Array.from({ length: width }, (_, place) => movements.map((cells) => cells[place] ?? ""));
  const holding = (test: (cell: string) => unknown): number[] =>
    columns.flatMap((cells, place) => (cells.some(Boolean) && cells.every((cell) => !cell || test(cell)) ? place : []));
  const dates = holding(looksLikeDate);
  places.date ??= onlyDate(dates, columns);
  if (!hasMoney(places)) {
    const taken = [places.date, places.fee, places.id, ...dates];
    const isFree = (place: number): boolean =>
      !taken.includes(place) && headingOf(heading[place] ?? "")?.role !== "other";
    Object.assign(places, moneyPlaces(holding(writtenSum).filter(isFree), columns, places.balance));
  }
  places.direction ??= holding((cell) => MONEY_IN.has(bare(cell)) || MONEY_OUT.has(bare(cell)))[0];

  const used = [...Object.values(places), ...dates];
  const textPlaces = columns.flatMap((_, place) =>
    used.includes(place) || headingOf(heading[place] ?? "") ? [] : place,
  );
  return {
    heading,
    rows,
    places,
    textPlaces,
    unit: headingOf(heading[places.amount ?? places.credit ?? -1] ?? "")?.unit,
  };
}

function answeredPlaces(heading: string[], { columns = {} }: Layout): Places {
  const entries = Object.entries(columns).map(([role, name]) => {
    const place =
      typeof name === "number"
        ? name - 1
        : heading.findIndex((cell) => cell.toLowerCase() === name.toLowerCase().trim());
    if (place < 0)
      throw question("columns", `No column is headed ${quoted(String(name))}. Say which column is the ${role}.`);
    return [role, place];
  });
  return Object.fromEntries(entries);
}

function onlyDate(dates: number[], columns: string[][]): number {
  const [first] = dates;
  if (first !== undefined && dates.every((place) => String(columns[place]) === String(columns[first]))) return first;
  throw question(
    "columns",
    "We can't tell which column has the day on which each line was booked. Say which is the date.",
  );
}

/** Enough for any bank, and it bounds the search. */
const MONEY_COLUMNS_MAX = 8;

/** Without headings, the columns of money are those that the running balance follows from, or else the only one. */
function moneyPlaces(candidates: number[], columns: string[][], knownBalance: number | undefined): Places {
  // Near enough to compare columns with each other. The sums are read exactly later.
  const roughly = (cell: string): number => {
    const { figure = "0", sign = null } = writtenSum(cell) ?? {};
    const value = Number(figure.replace(/[.,](?=.*[.,])/g, "").replace(",", "."));
    return sign === "minus" || sign === "debit" ? -value : value;
  };
  const few = candidates.slice(0, MONEY_COLUMNS_MAX);
  const values = columns.map((cells, place) => (few.includes(place) ? cells.map(roughly) : []));
  const at = (place: number | undefined, row: number): number => values[place ?? -1]?.[row] ?? 0;
  const steps = (columns[0]?.length ?? 0) - 1;
  const balances = knownBalance === undefined ? few.filter((place) => columns[place]?.every(Boolean)) : [knownBalance];
  const fits = balances.flatMap((balance) => {
    const rest = few.filter((place) => place !== balance);
    const pairs = rest.flatMap((debit) => rest.flatMap((credit) => (credit === debit ? [] : { debit, credit })));
    return [...rest.map((amount) => ({ amount })), ...pairs].flatMap((places: Places) => {
      const moved = (row: number): number =>
        at(places.amount, row) + at(places.credit, row) - Math.abs(at(places.debit, row));
      const follows = (earlier: number, later: number): boolean =>
        moved(later) !== 0 && Math.abs(at(balance, earlier) + moved(later) - at(balance, later)) < 1e-4;
      const count = (test: (row: number) => boolean): number =>
        Array.from({ length: steps }, (_, row) => row).filter(test).length;
      const score = Math.max(
        count((row) => follows(row, row + 1)),
        count((row) => follows(row + 1, row)),
      );
      const covers = count((row) => moved(row) !== 0) + Number(moved(steps) !== 0);
      return score > steps / 2 ? { places: { ...places, balance }, score: score + covers } : [];
    });
  });
  const [best, second] = fits.sort((a, b) => b.score - a.score);
  if (best && best.score !== second?.score) return best.places;
  const sums = candidates.filter(
    (place) => place !== knownBalance && columns[place]?.some((cell) => /[.,-]/.test(cell)),
  );
  const [amount] = sums;
  if (amount !== undefined && sums.length === 1) return { amount };
  throw question(
    "columns",
    "We can't tell which columns have the money. Say which is the amount, or the debit and the credit.",
  );
}
