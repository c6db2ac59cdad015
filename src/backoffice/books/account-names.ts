import type { Engine } from "../../core/engine/engine.ts";
import { CHART } from "../../core/settings/books.ts";
import { invalidFields } from "../../platform/errors.ts";
import type { Side } from "./sides.ts";

export const PLAIN_TEXT_FORMATS = ["hledger", "beancount"] as const;

export const FORMATS = [...PLAIN_TEXT_FORMATS, "xero", "quickbooks"] as const;

export type Format = (typeof FORMATS)[number];

/** The names that each program would refuse or misread. */
const NAME_RULES: Record<Format, [fits: RegExp, rule: string]> = {
  hledger: [/^(?!.*\s\s)[^;]+$/, "have no semicolon and no two spaces in a row"],
  beancount: [
    /^(Assets|Liabilities|Equity|Income|Expenses)(:[\p{Lu}\p{Nd}][\p{L}\p{Nd}-]*)+$/u,
    "be like Income:Online-sales, under Assets, Liabilities, Equity, Income or Expenses, with a capital after each colon",
  ],
  xero: [/^.{1,10}$/, "be the account's code, of up to 10 characters"],
  quickbooks: [/^[^":]+(:[^":]+){0,4}$/, "be a name or Parent:Sub, with no double quote and five levels at most"],
};

/** The programs that would take all the shop's own names. */
export function formatsFor({ settings }: Engine): Format[] {
  const names = Object.values(settings.books.accounts);
  return FORMATS.filter((format) => names.every((name) => NAME_RULES[format][0].test(name)));
}

export type NameAccount = (side: Omit<Side, "amountMinor">) => string;

/** Checks all the shop's names first, so that a wrong one stops an export before its first byte. */
export function accountNames({ settings, accounts }: Engine, format: Format, sides: Side[]): NameAccount {
  const own = new Map(Object.entries(settings.books.accounts));
  const known = new Set([...accounts.all.map(({ name }) => name), ...Object.keys(settings.banks)]);
  const holders = sides.filter(({ ledgerAccount }) => ledgerAccount !== "sales_tax");
  for (const { name } of [...accounts.setAside, ...holders]) if (name) known.add(name);
  const [fits, rule] = NAME_RULES[format];
  const faults = [...own].flatMap(([key, given]) => {
    const field = `books.accounts.${key}`;
    const [account, name] = key.split(":");
    if (account === "sales_tax") {
      if (name && String(Number(name)) !== name) return { field, message: "must name a rate such as 20 or 7.5" };
    } else if (name && !known.has(name))
      return { field, message: `names no account or bank of: ${[...known].join(", ")}` };
    return fits.test(given) ? [] : { field, message: `is "${given}", but for ${format} it must ${rule}` };
  });
  if (faults.length > 0) throw invalidFields("invalid_request", faults);
  return (side) =>
    own.get(`${side.ledgerAccount}:${side.name}`) ?? own.get(side.ledgerAccount) ?? usualName(side, format);
}

function usualName({ ledgerAccount, name }: Omit<Side, "amountMinor">, format: Format): string {
  const entry = CHART[ledgerAccount];
  if (format === "xero") return entry.code;
  const leaf = name && name.charAt(0).toUpperCase() + name.slice(1).replace(/[_.]/g, "-");
  return [format !== "quickbooks" && entry.type, entry.name, leaf].filter(Boolean).join(":");
}
