import type { Engine } from "../../core/engine/engine.ts";
import type { OrderRow } from "../../core/rules/record.ts";
import { outstandingMinor } from "../../core/rules/sums.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount } from "../../platform/money/amounts.ts";

/** Refuses a spend of balance after which no account would take the rest of an order that one would take now. */
export function assertRestIsPayable({ accounts }: Engine, order: OrderRow, spentMinor: number): void {
  const { currency, mode } = order;
  const owedMinor = outstandingMinor(order);
  const restMinor = owedMinor - spentMinor;
  if (restMinor <= 0) return;
  const refusals = accounts.all
    .filter((account) => account.mode === mode && !account.adapter.refuses({ amountMinor: owedMinor, currency }))
    .map(({ adapter }) => adapter.refuses({ amountMinor: restMinor, currency }));
  if (refusals.length === 0 || refusals.includes(null)) return;
  const rest = describeAmount(restMinor, currency);
  throw new PaidonceError(
    "amount_not_accepted",
    `That would leave ${rest} to pay, which no account takes. ${refusals[0]} Spend less, or all that the order needs.`,
  );
}
