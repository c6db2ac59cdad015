import { z } from "zod";
import { formatAmount } from "../../../../platform/money/amounts.ts";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { type BookedPayout, type Call, movementsOf, type PayoutPolicy } from "../../../simulator-kit/index.ts";
import { books } from "./books.ts";
import type { State, Transaction } from "./state.ts";
import { feesOf } from "./views.ts";
import { announce, decimal, ok, readBody, timestamp } from "./wire.ts";

/** Refunds, chargebacks and all else come off a deposit without being listed. */
function paidIn({ transactions }: State, payout: BookedPayout | undefined): Transaction[] {
  return (payout?.lines ?? []).flatMap(({ kind, reference }) =>
    kind === "payment" ? transactions.require(reference) : [],
  );
}

/** A deposit has no status, so nothing tells of one that fails. */
export function payoutPolicy(state: State): PayoutPolicy {
  const surchargeOf = (feeMinor: number | null): number => (state.quirks.passesFeesOn ? (feeMinor ?? 0) : 0);
  return {
    reference: () => `202${state.nextId()}`,
    movements: () =>
      movementsOf(
        books(state).map((paid) => ({ ...paid, amountMinor: paid.amountMinor + surchargeOf(paid.feeMinor) })),
      ),
    failedKeepsLines: true,
    changed(payout) {
      if (payout.status === "failed") return;
      const signed = {
        Reference: payout.id,
        ValueInBaseCurrency: decimal(payout),
        NumberOfTransactions: String(paidIn(state, payout).length),
      };
      const Deposit = { ...signed, BaseCurrency: payout.currency, DepositDate: timestamp(payout.createdAt) };
      const pairs = Object.entries(signed).map(([name, value]) => `Deposit.${name}=${value}`);
      announce(state, "BALANCE_TRANSFERRED", null, { Deposit, Supplier: null }, pairs.join(","));
    },
  };
}

export function depositedInvoices(state: State, { body }: Call): NetworkResponse {
  const { DepositReference } = readBody(body, z.object({ DepositReference: z.string() }));
  const rows = paidIn(state, state.world.payouts.get(DepositReference)).map((row) => {
    const invoice = state.invoices.require(row.invoiceId);
    const { chargeMinor, taxMinor } = feesOf(invoice, row);
    const dueMinor = row.amountMinor + (state.quirks.passesFeesOn ? chargeMinor + taxMinor : 0);
    return {
      InvoiceId: Number(invoice.id),
      PaymentId: row.id,
      PaymentGateway: invoice.method,
      InvoiceValue: formatAmount(row.amountMinor, row.currency),
      DueValue: formatAmount(dueMinor, row.currency),
      TotalServiceCharge: formatAmount(chargeMinor, row.currency),
      DueDeposit: formatAmount(dueMinor - chargeMinor - taxMinor, row.currency),
      DepositReference,
    };
  });
  return ok(state, rows);
}
