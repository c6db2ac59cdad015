import type { ColumnRole } from "./statement-file.ts";

/** `other` is a column that is neither money nor a description, such as an account number or a foreign sum. */
export type Role = ColumnRole | "direction" | "status" | "id" | "other";

/** Letters outside ASCII are dropped, so that a heading is the same in whatever encoding it was saved. */
export function bare(words: string): string {
  return words.toLowerCase().replace(/[^a-z0-9]/g, "");
}

/** What banks call each column. Where a file has two for one role, the earlier name here wins. */
const HEADINGS: Record<Role, string> = {
  date: `booking date, booked on, booked, date booked, posting date, posted date, post date, date posted, posted, date processed,
    completed date, date completed, entry date, buchungstag, buchungsdatum, buchung, boekdatum, boekingsdatum, date comptable,
    date de comptabilisation, data contabile, fecha contable, datum zaúčtování, data księgowania, bokföringsdag, bokföringsdatum,
    bokført, date, transaction date, trans date, tran date, txn date, date time, datum, transactiedatum, date opération,
    date de l'opération, date d'opération, dateop, fecha, fecha operación, data, data operazione, data operacji, dato, created,
    created on, timestamp`,
  valueDate: `value date, value dt, valuta datum, valutadatum, wertstellung, wertstellung valuta, valuta, date de valeur, date valeur,
    dateval, fecha valor, data valuta, rentedatum, effective date`,
  amount: `net amount, net, booked amount, buchungsbetrag, zaúčtovaná částka, amount, transaction amount, betrag, umsatz, bedrag,
    transactiebedrag, montant, importe, importo, valor, kwota, belopp, beløb, beløp, částka, objem, value, sum`,
  debit: `debit, debits, debit amount, amount debited, withdrawal, withdrawals, withdrawal amt, withdrawal amount, money out, paid out,
    out, outflow, dr, dr amount, soll, belastung, ausgang, débit, débito, cargo, addebiti, uscite, af, debet`,
  credit: `credit, credits, credit amount, amount credited, deposit, deposits, deposit amt, deposit amount, money in, paid in, in,
    inflow, cr, cr amount, lodgement, haben, gutschrift, eingang, crédit, crédito, abono, accrediti, entrate, bij`,
  fee: "fee, fees, charges, service fee, gebühr, poplatek",
  balance: `running balance, running bal, balance, closing balance, account balance, bal, kontostand, saldo, saldo nach buchung,
    saldo na mutatie, saldo na trn, solde, zůstatek`,
  currency:
    "account currency, buchungswährung, měna účtu, currency, ccy, währung, devise, monn, monnaie, munt, moneda, divisa, měna, waluta",
  direction:
    "dr cr, cr dr, d c, c d, debit credit, credit debit, credit debit indicator, direction, in out, af bij, soll haben, s h",
  status: "status, state, transaction status, info",
  id: "transaction id, id, bank reference, transferwise id, n° de transaction, id transakce, buchungsreferenz",
  other: `account, account number, account no, account name, sort code, kontonummer, auftragskonto, rekening, produit, číslo účtu,
    název účtu, time, time zone, transaction time, started date, belegdatum, datum provedení, gross, local amount, local currency,
    original amount, original currency, originalbetrag, originalwährung, exchange rate, umrechnungskurs, available balance, category, s no, sr no`,
};

/** Some banks keep to ASCII, and write "Währung" as "Waehrung" or "Wahrung". */
function spellingsOf(name: string): string[] {
  const parted = name.normalize("NFD");
  return [name, parted, parted.replaceAll("\u0308", "e")];
}

const RANKS = new Map(
  Object.entries(HEADINGS).flatMap(([role, names]) =>
    names
      .split(",")
      .flatMap((name, rank) => spellingsOf(name).map((each) => [bare(each), { role: role as Role, rank }] as const)),
  ),
);

/** A heading may end in its currency, as in "Amount (EUR)". */
const CURRENCY_NOTE = /\s*(?:[([](?:in )?([^)\]]{1,4})[)\]]|(?: in)? ([A-Z]{3}))\s*$/;

export function headingOf(cell: string): { role: Role; rank: number; unit: string | undefined } | undefined {
  if (cell.length > 60) return undefined;
  const note = CURRENCY_NOTE.exec(cell);
  const known = RANKS.get(bare(cell)) ?? RANKS.get(bare(cell.replace(CURRENCY_NOTE, "")));
  return known && { ...known, unit: (note?.[1] ?? note?.[2])?.toUpperCase() };
}

const words = (list: string): Set<string> => new Set(list.split(", ").map(bare));

export const MONEY_IN = words("c, cr, credit, crdt, in, h, haben, bij, crédit");
export const MONEY_OUT = words("d, dr, db, debit, dbit, out, s, soll, af, débit");

/** What stands in a status column, or in place of a date, for a line that is not booked. */
export const NOT_BOOKED = words(
  "pending, uncleared, processing, authorised, authorized, declined, reverted, failed, cancelled, canceled, denied, vorgemerkt, umsatz vorgemerkt, offen",
);

/** A row that gives a balance or a total, and is no movement. */
export const SUMMARY =
  /^((opening|closing|beginning|ending|starting) balance( as of.*)?|balance( (brought|carried) forward| [bc]\/?f(wd)?)?|(brought|carried) forward|(grand |sub ?)?totals?( (debits|credits))?|summe|(anfangs|end|schluss)saldo|saldo|kontostand)\W*$/i;
