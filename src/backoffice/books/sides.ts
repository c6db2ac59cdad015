import type { Engine } from "../../core/engine/engine.ts";
import { type BookAccount, CHART } from "../../core/settings/books.ts";
import type { LedgerSum } from "../../core/totals/ledger-days.ts";
import type { Instant } from "../../platform/time.ts";
import type { TaxTotal } from "../reports/tax.ts";

/** The debit or the credit of an entry. */
export interface Side<Account extends BookAccount = BookAccount> {
  ledgerAccount: Account;
  /** The provider account, bank or rate, where each has its own. */
  name: string | null;
  /** Debits are positive. */
  amountMinor: number;
}

export interface Entry<Account extends BookAccount = BookAccount>
  extends Pick<LedgerSum, "amountMinor" | "accountId" | "currency" | "mode" | "indicative"> {
  debit: Account;
  credit: Account;
  bank?: string | null;
  rate?: string | null;
}

export function sidesOf<Account extends BookAccount>(
  { accounts, settings }: Engine,
  entry: Entry<Account>,
): Side<Account>[] {
  const { debit, credit, amountMinor, accountId, currency, rate = null } = entry;
  // Money that was recorded with no bank can only be at the one that holds its currency.
  const [only, another] = Object.keys(settings.banks).filter((name) => settings.banks[name]?.currency === currency);
  const bank = entry.bank ?? (another ? null : (only ?? null));
  const names = { account: accounts.nameOf(accountId), bank, rate };
  const side = (ledgerAccount: Account, amountMinor: number): Side<Account> => {
    const { per } = CHART[ledgerAccount];
    return { ledgerAccount, name: per ? names[per] : null, amountMinor };
  };
  return [side(debit, amountMinor), side(credit, -amountMinor)];
}

type Taxed = Pick<TaxTotal, "kind" | "reason" | "currency" | "mode" | "taxPercent" | "taxMinor">;

/** The ledger has sales and refunds with their tax. This takes an invoice's tax out of sales, and a credit note's back. */
export function taxEntries(sums: Taxed[]): Entry[] {
  return sums.flatMap(({ kind, reason, currency, mode, taxPercent: rate, taxMinor }): Entry[] => {
    const income = reason === "refund" ? "refunds" : "sales";
    const [debit, credit] = kind === "invoice" ? ([income, "sales_tax"] as const) : (["sales_tax", income] as const);
    const entry = { debit, credit, amountMinor: taxMinor, rate, currency, mode, accountId: null, indicative: false };
    return taxMinor === 0 ? [] : [entry];
  });
}

/** Sums the ledger and the tax over an interval. */
export type SumBooks = (from: Instant, to: Instant) => Promise<Entry[]>;
