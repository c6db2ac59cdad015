import { DAY } from "../../../../platform/time.ts";
import { unixSeconds } from "../../../simulator-kit/index.ts";
import { type Account, stamp } from "./account.ts";
import type { BalanceTransaction } from "./records.ts";

type Movement = Pick<BalanceTransaction, "type" | "reporting_category" | "amount"> & { fee?: number };

/** Writes a line of the merchant's balance. */
export function post(
  account: Account,
  source: { id: string | null; currency: string },
  movement: Movement,
): BalanceTransaction {
  const { currency } = source;
  const { fee = 0 } = movement;
  const feeDetail = { amount: fee, application: null, currency, description: "Stripe fees", type: "stripe_fee" };
  return account.transactions.put({
    ...stamp(account, "balance_transaction", "txn"),
    ...movement,
    available_on: unixSeconds(account.world.now() + 2 * DAY),
    currency,
    fee,
    fee_details: fee === 0 ? [] : [feeDetail],
    net: movement.amount - fee,
    source: source.id,
  });
}
