import { required } from "../../platform/collections.ts";
import type { Sql } from "../../platform/database/database.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import type { Engine } from "../engine/engine.ts";
import { caseId } from "../rules/cases.ts";
import type { LedgerRow } from "../rules/record.ts";
import { closing, findCase, opening } from "./cases.ts";
import type { Change } from "./change.ts";

const MOVE = `
  insert into paidonce.balances as b values ($1, $2, $3, $4)
  on conflict (customer_id, mode, currency) do update set amount_minor = b.amount_minor + $4
  returning amount_minor as "amountMinor"`;

/**
 * Applies ledger lines to customers' balances, each under its row's lock. Spending what is not there fails the
 * transaction. Taking back what was already spent is recorded, and the case for it is given back to be written.
 */
export async function moveBalances(engine: Engine, tx: Sql, ledger: LedgerRow[]): Promise<Change<void>[]> {
  const lines = ledger.filter(({ customerId }) => customerId !== null);
  const balances = Map.groupBy(lines, ({ customerId, mode, currency }) => `${mode} ${currency} ${customerId}`);
  const caseChanges: Change<void>[] = [];
  for (const about of [...balances.keys()].sort()) {
    const moves = required(balances.get(about), "the balance's lines");
    const [{ customerId, mode, currency }] = moves;
    const changeMinor = sumOf(moves, ({ credit, amountMinor }) =>
      credit === "customer_balance" ? amountMinor : -amountMinor,
    );
    const [row] = await tx.query<{ amountMinor: number }>(MOVE, [customerId, mode, currency, changeMinor]);
    const { amountMinor } = required(row, "the balance");
    const wasMinor = amountMinor - changeMinor;
    if (amountMinor < 0 && moves.some(({ kind }) => kind === "payment")) {
      throw new PaidonceError(
        "insufficient_balance",
        `The customer's balance is ${describeAmount(wasMinor, currency)}. Spend that or less.`,
      );
    }
    const id = caseId(engine.ids, { kind: "balance_overdrawn", about });
    if (amountMinor < 0) {
      const summary = `Money was taken back after it had been spent, so a customer's balance is ${describeAmount(amountMinor, currency)}.`;
      caseChanges.push(
        opening({ id }, { kind: "balance_overdrawn", about, summary, evidence: { customerId, amountMinor, currency } }),
      );
    } else if (wasMinor < 0 && (await findCase(tx, id))) {
      caseChanges.push(closing({ id }));
    }
  }
  return caseChanges;
}
