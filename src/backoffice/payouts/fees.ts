import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type Change, changeRecords } from "../../core/records/change.ts";
import { byId } from "../../core/rules/draft.ts";
import { postFee } from "../../core/rules/ledger.ts";
import { PAYMENT_LINES, RECONCILING } from "./book.ts";
import type { PayoutRow } from "./rows.ts";

const PAGE_SIZE = 500;

interface ListedFee {
  orderId: string | null;
  paymentId: string;
  /** The payment, or its refund or dispute. */
  chargedId: string;
  oursMinor: number | null;
  feeMinor: number;
}

// A fee that a look-up gave is not replaced by another on the payment's own line: that is a difference, for a person.
// A further fee in a later payout is added to it.
const LISTED_FEES = `
  with lines as (
    select distinct payment_id, subject_id from paidonce.payout_lines
    where payout_id = $1 and number > $2 and number <= $2 + ${PAGE_SIZE} and payment_id is not null and not inferred)
  select p.order_id as "orderId", p.id as "paymentId", p.id as "chargedId", p.fee_minor as "oursMinor", said.fee::bigint as "feeMinor"
  from lines join paidonce.payments p on p.id = lines.payment_id cross join lateral (${PAYMENT_LINES}) said
  where lines.subject_id is null and said.paid_in is not null and said.fee <> coalesce(p.fee_minor, 0)
    and (p.fee_minor is null or p.fee_currency = $4 and (not $3 or said.last_in > said.paid_in))
  union all
  select p.order_id, p.id, lines.subject_id, null, said.fee::bigint
  from lines join paidonce.payments p on p.id = lines.payment_id
  cross join lateral (select sum(fee_minor) as fee from paidonce.payout_lines
    where payment_id = p.id and subject_id = lines.subject_id) said
  where said.fee <> 0 and coalesce((select fee_minor from paidonce.refunds where id = lines.subject_id),
    (select fee_minor from paidonce.disputes where id = lines.subject_id)) is null`;

function booking({ orderId, paymentId, chargedId, oursMinor, feeMinor }: ListedFee, currency: string): Change<void> {
  return {
    key: orderId ? { orderId } : { paymentIds: [paymentId] },
    cause: RECONCILING,
    rule(draft) {
      const charged = byId([...draft.payments, ...draft.refunds, ...draft.disputes], chargedId);
      // Otherwise a look-up or another run came first.
      if (charged.feeMinor === oursMinor)
        postFee(draft, byId(draft.payments, paymentId), charged, { amountMinor: feeMinor, currency });
    },
  };
}

/**
 * Books the fees that only a payout's lines have told so far. Each goes on its own payment, refund or dispute, so a
 * look-up that brings the same fee later adds nothing.
 */
export async function bookListedFees(engine: Engine, account: Account, payout: PayoutRow): Promise<void> {
  const { id, lineCount, currency } = payout;
  for (let after = 0; after < lineCount; after += PAGE_SIZE) {
    const fees = await engine.db.query<ListedFee>(LISTED_FEES, [id, after, account.reportsFees, currency]);
    const outcomes = await changeRecords<Change<void>, void>(
      engine,
      fees.map((fee) => booking(fee, currency)),
    );
    for (const outcome of outcomes) if (outcome instanceof Error) throw outcome;
  }
}
