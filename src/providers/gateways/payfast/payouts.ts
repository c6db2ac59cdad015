import { z } from "zod";
import type { Money } from "../../../platform/money/amounts.ts";
import { DAY } from "../../../platform/time.ts";
import { allRows } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import type { PayoutSnapshot } from "../../contract/payouts.ts";
import { readAnswer } from "../../contract/provider-error.ts";
import type { Api } from "./api.ts";
import { linePages } from "./history.ts";
import { CURRENCY, localTime, paymentId, rand } from "./values.ts";

/** How far back to look for the wallet's last line, trying the short reads first. */
const BALANCE_SEARCH_DAYS = [2, 31, 365];

const payoutRow = z.object({
  date: localTime,
  currency: z.literal(CURRENCY),
  gross: rand.transform(Math.abs),
  net: rand.transform(Math.abs),
  "pf payment id": paymentId,
});

const balanceRow = z.object({ date: localTime, net: rand, balance: rand });

/** The account is a wallet, and PayFast ties no payments to a payout. */
export async function* listPayouts(api: Api, { from, to }: Window): AsyncGenerator<PayoutSnapshot[]> {
  const debits: Record<string, string>[] = [];
  const returned = new Set<string | undefined>();
  // Up to now, since a payout has no status: one that failed comes back on a later line.
  for await (const page of linePages(api, { from, to: api.io.now() })) {
    for (const { cells } of page) {
      const [type, sign] = [cells.type?.toUpperCase(), cells.sign?.toUpperCase()];
      if (type === "PAYOUT" && sign === "DEBIT") debits.push(cells);
      if (type?.startsWith("PAYOUT") && sign === "CREDIT") returned.add(cells["pf payment id"]);
    }
  }
  yield readAnswer(z.array(payoutRow), debits)
    .filter(({ date }) => date < to)
    .map(({ date, currency, gross, net, "pf payment id": reference }) => ({
      reference,
      status: returned.has(reference) ? "failed" : "sent",
      // Whichever of the two has the fee in it, the wallet loses the larger and the bank gets the smaller.
      amountMinor: Math.min(gross, net),
      feeMinor: Math.abs(gross - net),
      currency,
      createdAt: date,
      descriptor: "PayFast",
      lines: "none",
    }));
}

/** The running balance on the wallet's last line. */
export async function readBalance(api: Api): Promise<Money[]> {
  for (const days of BALANCE_SEARCH_DAYS) {
    const lines = await allRows(linePages(api, { from: api.io.now() - days * DAY, to: api.io.now() }));
    const rows = lines.map(({ cells }) => readAnswer(balanceRow, cells));
    const last = isOldestFirst(rows) ? rows.at(-1) : rows[0];
    if (last) return [{ amountMinor: last.balance, currency: CURRENCY }];
  }
  return [];
}

/** PayFast promises no order. Where all lines are of one second, only their balances tell it. */
function isOldestFirst(rows: z.output<typeof balanceRow>[]): boolean {
  const spanMs = (rows.at(-1)?.date ?? 0) - (rows[0]?.date ?? 0);
  if (spanMs !== 0) return spanMs > 0;
  return rows.slice(1).every(({ balance, net }, index) => balance - net === rows[index]?.balance);
}
