import { isUtf8 } from "node:buffer";
import type { Engine } from "../../core/engine/engine.ts";
import type { Sql } from "../../platform/database/database.ts";
import { invalidFields, PaidonceError } from "../../platform/errors.ts";
import { type Layout, quoted, type StatementFile, unreadable } from "../statement-files/statement-file.ts";

/** One of the shop's bank accounts, with what earlier imports taught us. */
export interface Bank {
  name: string;
  currency: string;
  accountNumbers: string[];
  answers: Layout;
  /** The account numbers among the details that buyers are given. */
  advertised: string[];
  /** The numbers of the shop's other accounts in this currency. */
  others: { name: string; number: string }[];
}

const BANKS = `select name, currency, account_numbers as "accountNumbers", answers from paidonce.banks`;

export async function readBank({ db, settings }: Engine, name: string): Promise<Bank> {
  const setting = Object.hasOwn(settings.banks, name) ? settings.banks[name] : undefined;
  if (!setting) {
    const names = Object.keys(settings.banks).join(", ") || "none";
    throw invalidFields("invalid_request", [{ field: "bank", message: `must be in \`banks\`, which has ${names}` }]);
  }
  const { currency } = setting;
  const stored = await db.query<Omit<Bank, "advertised" | "others">>(BANKS);
  const own = stored.find((bank) => bank.name === name) ?? { name, currency, accountNumbers: [], answers: {} };
  if (own.currency !== currency)
    throw new PaidonceError(
      "invalid_config",
      `The statements of "${name}" are in ${own.currency}, but \`banks\` now says ${currency}. Give another account another name.`,
    );
  const others = Object.entries(settings.banks)
    .filter(([other, bank]) => other !== name && bank.currency === currency)
    .flatMap(([other, bank]) => {
      const numbers = [...(stored.find((each) => each.name === other)?.accountNumbers ?? []), ...numbersIn(bank)];
      return numbers.map((number) => ({ name: other, number }));
    });
  return { ...own, others, advertised: numbersIn(setting) };
}

function numbersIn({ details = {} }: Engine["settings"]["banks"][string]): string[] {
  return Object.values(details).filter((value) => serialOf(value).length >= 7);
}

const REMEMBER = `
  insert into paidonce.banks as b (name, currency, account_numbers, answers) values ($1, $2, $3, $4)
  on conflict (name) do update set answers = b.answers || excluded.answers,
    account_numbers = array(select distinct unnest(b.account_numbers || excluded.account_numbers))`;

export async function remember(tx: Sql, bank: Bank, numbers: string[], answers: Layout): Promise<void> {
  await tx.query(REMEMBER, [bank.name, bank.currency, numbers, JSON.stringify(answers)]);
}

/** A remembered answer is used only when a file asks for it, because the bank's other exports may differ. */
export async function readWithAnswers(bank: Bank, bytes: Uint8Array, given: Layout): Promise<StatementFile[]> {
  const { readStatementFiles } = await import("../statement-files/read.ts");
  const layout: Layout = { ...given, currency: bank.currency };
  if (!isUtf8(bytes)) layout.encoding ??= bank.answers.encoding;
  for (;;) {
    try {
      return await readStatementFiles(bytes, layout);
    } catch (error) {
      const asked = error instanceof PaidonceError && error.code === "statement_unclear" && error.fields[0]?.field;
      const field = asked as keyof Layout;
      if (!asked || layout[field] !== undefined || bank.answers[field] === undefined) throw error;
      Object.assign(layout, { [field]: bank.answers[field] });
    }
  }
}

/** The last run of digits, which is the account's own in an IBAN, after a bank code or in a masked number. */
function serialOf(number: string): string {
  return (
    number
      .replace(/[\s.-]/g, "")
      .match(/\d+/g)
      ?.at(-1) ?? ""
  ).replace(/^0+/, "");
}

function isSameAccount(a: string, b: string): boolean {
  const [short = "", long = ""] = [a, b].map(serialOf).sort((x, y) => x.length - y.length);
  // Some countries' IBANs end in check digits, after the account's number.
  return a === b || (short.length >= 4 && (long.endsWith(short) || (long.length > 14 && long.includes(short))));
}

function askForAccount(problem: string): PaidonceError {
  return new PaidonceError("statement_unclear", problem, [{ field: "account", message: problem }]);
}

function chooseNumbers(bank: Bank, inFile: string[], said: string | undefined): string[] {
  const listed = inFile.slice(0, 10).map(quoted).join(", ");
  const known = bank.accountNumbers.length > 0 ? bank.accountNumbers : bank.advertised;
  const wanted = said === undefined ? known : [said];
  const exact = inFile.filter((number) => wanted.includes(number));
  const ours = exact.length > 0 ? exact : inFile.filter((number) => wanted.some((each) => isSameAccount(each, number)));
  if (inFile.length === 0 || ours.length === 1 || exact.length > 0) return ours;
  if (said !== undefined) throw askForAccount(`The file is of ${listed}. Say which, as it is written there.`);
  if (inFile.length > 1) throw askForAccount(`The file has the accounts ${listed}. Say which is "${bank.name}".`);
  const other = bank.others.find(({ number }) => inFile.some((each) => isSameAccount(each, number)));
  if (!other && known.length === 0) return inFile;
  const why = other ? `which is "${other.name}"` : `but "${bank.name}" is ${known.map(quoted).join(" or ")}`;
  throw askForAccount(
    `The file is of account ${listed}, ${why}. Choose another bank, or say that this account is its.`,
  );
}

/** Tells which statements are this bank's. It throws for files that are all of another account or currency. */
export function ownPart(
  bank: Bank,
  files: StatementFile[],
  said: string | undefined,
): { numbers: string[]; isOurs(each: { account: string | null; currency: string }): boolean } {
  const statements = files.flatMap((file) => file.statements);
  const inCurrency = statements.filter(({ currency }) => currency === bank.currency);
  if (statements.length > 0 && inCurrency.length === 0) {
    const currencies = [...new Set(statements.map(({ currency }) => currency))].join(" and ");
    throw unreadable(`The file is in ${currencies}, but "${bank.name}" is in ${bank.currency}. Choose another bank.`);
  }
  const numbers = chooseNumbers(bank, [...new Set(inCurrency.flatMap(({ account }) => account ?? []))], said);
  return {
    numbers,
    isOurs: ({ account, currency }) => currency === bank.currency && (account === null || numbers.includes(account)),
  };
}
