import type { Engine } from "../../core/engine/engine.ts";
import type { LedgerAccount } from "../../core/rules/record.ts";
import { CHART } from "../../core/settings/books.ts";
import type { LedgerSum } from "../../core/totals/ledger-days.ts";

/** The debit or the credit of an entry. */
export interface Side {
  ledgerAccount: LedgerAccount;
  /** The provider account or bank, where each has its own. */
  name: string | null;
  /** Debits are positive. */
  amountMinor: number;
}

export type Entry = Pick<LedgerSum, "debit" | "credit" | "amountMinor" | "accountId"> & { bank?: string | null };

export function sidesOf({ accounts }: Engine, { debit, credit, amountMinor, accountId, bank }: Entry): Side[] {
  const names = { account: accounts.nameOf(accountId), bank: bank ?? null };
  const side = (ledgerAccount: LedgerAccount, amountMinor: number): Side => {
    const { per } = CHART[ledgerAccount];
    return { ledgerAccount, name: per ? names[per] : null, amountMinor };
  };
  return [side(debit, amountMinor), side(credit, -amountMinor)];
}
