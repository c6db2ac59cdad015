import type { Engine } from "../../core/engine/engine.ts";
import { CHART } from "../../core/settings/books.ts";
import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import { currencyDigits } from "../../platform/money/currencies.ts";
import { type Instant, isoTime } from "../../platform/time.ts";
import { type JournalLine, journalPage } from "../reports/lines.ts";
import { wallClock } from "../reports/periods.ts";
import { documentsPage } from "../reports/tax.ts";
import type { Selection } from "./selection.ts";
import { type Entry, sidesOf, taxEntries } from "./sides.ts";

const PAGE_SIZE = 2000;

const OPENING_ACCOUNT = "Equity:Opening-balances";

/** How one program spells a journal. */
interface Syntax {
  /** `continues` where the file is to be added to books that exist. */
  preamble(continues: boolean): string[];
  /** Whether an account or a currency may be declared again, as a file that continues another would. */
  mayRedeclare: boolean;
  currency(code: string, date: string): string;
  account(name: string, type: string, date: string): string;
  heading(date: string, description: string, entry?: string): string;
}

const SYNTAX: Record<"hledger" | "beancount", Syntax> = {
  hledger: {
    // Without it, 1.000 KWD could be a thousand.
    preamble: () => ["decimal-mark ."],
    mayRedeclare: true,
    currency: (code) => `commodity 1000.${"0".repeat(currencyDigits(code))} ${code}`,
    account: (name, type) =>
      `account ${name}  ; type: ${type === "Income" ? "R" : type === "Expenses" ? "X" : type[0]}`,
    // hledger has no escapes. A semicolon would start a comment with tags, and a bar would end the payee.
    heading: (date, description, entry) =>
      `${date} * ${description.replaceAll(";", "；").replaceAll("|", "｜")}${entry ? `  ; entry: ${entry}` : ""}`,
  },
  beancount: {
    preamble: (continues) => (continues ? ['plugin "beancount.plugins.auto_accounts"'] : []),
    mayRedeclare: false,
    currency: (code, date) => `${date} commodity ${code}`,
    account: (name, _type, date) => `${date} open ${name}`,
    heading: (date, description, entry) =>
      `${date} * "${description.replace(/["\\]/g, "\\$&")}"${entry ? `\n  entry: "${entry}"` : ""}`,
  },
};

interface Posting {
  account: string;
  type: string;
  amountMinor: number;
}

/**
 * The balances that `before` comes to, a transaction for each ledger entry, and one for the tax on each invoice and
 * credit note. With null there is no opening.
 */
export async function* plainTextJournal(
  engine: Engine,
  format: keyof typeof SYNTAX,
  { from, to, timeZone, includes, nameOf, title }: Selection,
  before: Entry[] | null,
): AsyncGenerator<string> {
  const syntax = SYNTAX[format];
  const local = wallClock(timeZone);
  const dateOf = (at: Instant): string => local(isoTime(at)).slice(0, 10);
  const firstDate = dateOf(from);
  const declared = new Set<string>();

  const postingsOf = (entry: Entry): Posting[] =>
    sidesOf(engine, entry).map((side) => ({ ...side, account: nameOf(side), type: CHART[side.ledgerAccount].type }));

  function transaction(heading: string, currency: string, postings: Posting[]): string {
    const lines: string[] = [];
    const declare = (name: string, line: () => string): void => {
      if ((before || syntax.mayRedeclare) && !declared.has(name)) lines.push(line());
      declared.add(name);
    };
    declare(`in ${currency}`, () => syntax.currency(currency, firstDate));
    for (const { account, type } of postings) declare(account, () => syntax.account(account, type, firstDate));
    const legs = postings.map(({ account, amountMinor }) => `  ${account}  ${describeAmount(amountMinor, currency)}`);
    return `\n${[...lines, heading, ...legs].join("\n")}\n`;
  }

  yield `${[`; ${title}, ${firstDate} to ${dateOf(to - 1)} (${timeZone})`, ...syntax.preamble(!before)].join("\n")}\n`;
  for (const [currency, sums] of Map.groupBy(before ?? [], (sum) => sum.currency)) {
    const postings = openingBalances(sums.flatMap(postingsOf));
    if (postings.length > 0) yield transaction(syntax.heading(firstDate, "Opening balances"), currency, postings);
  }
  let cursor: string | undefined;
  do {
    const { data, next } = await journalPage(engine, { from, to, cursor, limit: PAGE_SIZE });
    const transactions = data.filter(includes).map((line) => {
      const entry = `${line.paymentId ?? line.subjectId}.${line.sequence}`;
      return transaction(syntax.heading(dateOf(line.postedAt), describe(line), entry), line.currency, postingsOf(line));
    });
    if (transactions.length > 0) yield transactions.join("");
    cursor = next ?? undefined;
  } while (cursor);
  do {
    const { data, next } = await documentsPage(engine, { from, to }, cursor);
    const transactions = data.flatMap((document) => {
      const { id, kind, number, issuedAt, currency } = document;
      const entries = taxEntries(document.taxes.map((sum) => ({ ...document, ...sum }))).filter(includes);
      const heading = syntax.heading(dateOf(issuedAt), `tax on ${kind.replace("_", " ")}, ${number}`, id);
      return entries.length > 0 ? transaction(heading, currency, entries.flatMap(postingsOf)) : [];
    });
    if (transactions.length > 0) yield transactions.join("");
    cursor = next ?? undefined;
  } while (cursor);
}

/** Income and expenses start from nothing, so all that they came to earlier is equity. */
function openingBalances(earlier: Posting[]): Posting[] {
  const carried = earlier.map((posting) =>
    posting.type === "Assets" || posting.type === "Liabilities"
      ? posting
      : { ...posting, account: OPENING_ACCOUNT, type: "Equity" },
  );
  return [...Map.groupBy(carried, ({ account }) => account).values()]
    .map((alike) => ({ ...alike[0], amountMinor: sumOf(alike, ({ amountMinor }) => amountMinor) }))
    .filter(({ amountMinor }) => amountMinor !== 0);
}

/** One line, which starts with a word of ours so that nobody's text can be read as a status or a code. */
function describe({ kind, orderReference, orderId, providerReference, subjectId }: JournalLine): string {
  const parts = [kind.replaceAll("_", " "), orderReference ?? orderId, providerReference ?? subjectId];
  return parts
    .filter(Boolean)
    .join(", ")
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, " ");
}
