import type { LedgerSum } from "../../core/totals/ledger-days.ts";
import type { Interval } from "../reports/periods.ts";
import type { NameAccount } from "./account-names.ts";

/** Which entries an export holds, and what it calls them. */
export interface Selection extends Interval {
  timeZone: string;
  includes(entry: Pick<LedgerSum, "currency" | "mode" | "indicative">): boolean;
  nameOf: NameAccount;
  /** Says so where the money is not real. */
  title: string;
  /** A letter or two for the kind of money, where there is no room for the title. */
  mark: string;
}
