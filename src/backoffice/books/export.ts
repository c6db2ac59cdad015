import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { LEDGER_END, LEDGER_START, ledgerSums } from "../../core/totals/ledger-days.ts";
import { validate } from "../../platform/errors.ts";
import { currencyCode } from "../../providers/adapter-kit/settings.ts";
import { intervalOf } from "../reports/periods.ts";
import { reading } from "../reports/report.ts";
import { taxTotals } from "../reports/tax.ts";
import { accountNames, FORMATS } from "./account-names.ts";
import { manualJournals } from "./manual-journals.ts";
import { monthEndQuery } from "./month-end.ts";
import { plainTextJournal } from "./plain-text.ts";
import type { Selection } from "./selection.ts";
import { type SumBooks, sidesOf, taxEntries } from "./sides.ts";

const yesOrNo = z.union([z.boolean(), z.stringbool()]);

export const exportQuery = monthEndQuery.extend({
  format: z.enum(FORMATS),
  /** Only this currency. Xero and QuickBooks need it where the interval has several. */
  currency: currencyCode.optional(),
  /** The default is `live`, unless every account is a test account. */
  mode: z.enum(["test", "live"]).optional(),
  /** Exports the app stores' prices in place of real money. */
  indicative: yesOrNo.default(false),
  /** For hledger and beancount. False leaves out the opening balances, for a file that follows an earlier one. */
  opening: yesOrNo.default(true),
  /** For Xero and QuickBooks: what one journal sums. The default is a day, or a month where days would not fit. */
  by: z.enum(["day", "month"]).optional(),
});

/** Whatever is wrong with the query or the shop's account names is thrown before the stream is given. */
export async function exportBooks(
  engine: Engine,
  query: z.input<typeof exportQuery>,
): Promise<ReadableStream<Uint8Array>> {
  const { format, currency, indicative, opening, by, ...rest } = validate(exportQuery, query);
  const { mode = engine.accounts.defaultMode, timeZone = engine.settings.console.timeZone } = rest;
  const interval = intervalOf({ ...rest, timeZone });
  const parts = await reading(engine, async (tx): Promise<Iterable<string> | AsyncIterable<string>> => {
    await engine.accounts.reread(tx);
    const sumLedger = await ledgerSums(tx);
    const sumBooks: SumBooks = async (from, to) => [
      ...(await sumLedger(from, to)),
      ...taxEntries(await taxTotals(tx, [{ from, to }])),
    ];
    const before = await sumBooks(LEDGER_START, interval.from);
    const everyAccount = [...before, ...(await sumLedger(interval.from, LEDGER_END))].flatMap((sum) =>
      sidesOf(engine, sum),
    );
    const selection: Selection = {
      ...interval,
      timeZone,
      includes: (entry) =>
        entry.mode === mode && entry.indicative === indicative && (!currency || entry.currency === currency),
      nameOf: accountNames(engine, format, everyAccount),
      title: `paidonce${mode === "test" ? " test money" : ""}${indicative ? " store prices" : ""}`,
      mark: `${mode === "test" ? "T" : "P"}${indicative ? "S" : ""}`,
    };
    return format === "xero" || format === "quickbooks"
      ? [await manualJournals(engine, format, selection, sumBooks, by)]
      : plainTextJournal(engine, format, selection, opening ? before.filter(selection.includes) : null);
  });
  return ReadableStream.from(parts).pipeThrough(new TextEncoderStream());
}
