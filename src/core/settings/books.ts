import { z } from "zod";
import { text } from "../../platform/input.ts";
import type { LedgerAccount } from "../rules/record.ts";

/** How the exported books fit the shop's accounting program. */
export interface BooksSettings {
  /**
   * The shop's own name, or for Xero its code, for each of the ledger's accounts: `{ sales: "Income:Shop" }`.
   * A key such as `provider:stripe` or `bank:main` names one provider account's or one bank's.
   */
  accounts?: Record<string, string>;
  /** A tax rate's name in the shop's Xero organisation, for every line. The default is `Tax Exempt`. */
  xeroTaxRate?: string;
}

interface ChartEntry {
  type: "Assets" | "Liabilities" | "Income" | "Expenses";
  name: string;
  /** Xero goes by codes of up to ten characters. */
  code: string;
  /** Each provider account, each bank or each rate of tax has one of its own. */
  per?: "account" | "bank" | "rate";
}

/** The ledger follows money. The books also have the tax on invoices, which moves none. */
export type BookAccount = LedgerAccount | "sales_tax";

/** What each of the ledger's accounts is, and what it is called unless the shop says otherwise. */
export const CHART: Record<BookAccount, ChartEntry> = {
  provider: { type: "Assets", name: "Providers", code: "PROVIDER", per: "account" },
  reserves: { type: "Assets", name: "Reserves", code: "RESERVES", per: "account" },
  in_transit: { type: "Assets", name: "In-transit", code: "TRANSIT", per: "account" },
  bank: { type: "Assets", name: "Bank", code: "BANKCLEAR", per: "bank" },
  cash: { type: "Assets", name: "Cash", code: "CASH" },
  unexplained: { type: "Assets", name: "Unexplained", code: "UNEXPLAIN", per: "account" },
  conversions: { type: "Assets", name: "Conversions", code: "CONVERSION" },
  customer_balance: { type: "Liabilities", name: "Customer-balances", code: "BALANCES" },
  suspense: { type: "Liabilities", name: "Suspense", code: "SUSPENSE" },
  other_systems: { type: "Liabilities", name: "Other-systems", code: "OTHERSYS" },
  adjustments: { type: "Liabilities", name: "Provider-adjustments", code: "ADJUST" },
  sales_tax: { type: "Liabilities", name: "Sales-tax", code: "SALESTAX", per: "rate" },
  sales: { type: "Income", name: "Sales", code: "SALES" },
  surcharges: { type: "Income", name: "Surcharges", code: "SURCHARGES" },
  refunds: { type: "Income", name: "Refunds", code: "REFUNDS" },
  disputes: { type: "Expenses", name: "Disputes", code: "DISPUTES" },
  fees: { type: "Expenses", name: "Fees", code: "FEES", per: "account" },
  tax: { type: "Expenses", name: "Tax-on-fees", code: "FEETAX" },
  write_offs: { type: "Expenses", name: "Write-offs", code: "WRITEOFFS" },
};

const KEYS = Object.entries(CHART).map(([account, { per }]) => (per ? `${account}(:[\\w.-]+)?` : account));

// Names go into CSV as they are, because the apostrophe that guards a formula would make them another account's.
const name = z
  .string({ error: "must be text, in quotes even if it is all digits" })
  .trim()
  .pipe(text(200).regex(/^[\p{L}\p{N}][^\p{C}\p{Zl}\p{Zp}]*$/u, "must be one line that starts with a letter or digit"));

const KEY_HINT = `is not one of the ledger's accounts: ${Object.keys(CHART).join(", ")}`;

export const booksSchema = z.strictObject({
  accounts: z
    .record(z.string().regex(new RegExp(`^(${KEYS.join("|")})$`)), name, {
      error: ({ code }) => (code === "invalid_key" ? KEY_HINT : undefined),
    })
    .default({}),
  xeroTaxRate: name.default("Tax Exempt"),
});
