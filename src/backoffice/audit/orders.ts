import { disagreeing, gapsIn, type Invariant } from "./invariant.ts";

/** SQL for what is left of the money of the order `o`. */
export const NET = "(o.paid_minor - o.refunded_minor - o.refunding_minor - o.disputed_minor - o.credited_minor)";

function orderSum(column: string, amount: string, join = ""): string {
  return disagreeing(
    `select id, currency, ${column} from paidonce.orders`,
    `select o.id, o.currency, ${amount} from paidonce.orders o
     join paidonce.payments p on p.order_id = o.id and p.currency = o.currency and p.reversed_at is null ${join}`,
  );
}

const refundsThatAre = (status: string): string =>
  `join paidonce.refunds r on r.payment_id = p.id and r.status = '${status}'`;

export const ORDER_INVARIANTS: Invariant[] = [
  {
    name: "order_paid_sum",
    description: "An order's paid sum is that of its payments in its currency, less those reversed.",
    brokenBy: orderSum("paid_minor", "p.amount_minor"),
  },
  {
    name: "order_refunded_sum",
    description: "An order's refunded sum is that of its refunds that succeeded.",
    brokenBy: orderSum("refunded_minor", "r.amount_minor", refundsThatAre("succeeded")),
  },
  {
    name: "order_refunding_sum",
    description: "The sum that an order keeps back for refunds is that of its pending refunds.",
    brokenBy: orderSum("refunding_minor", "r.amount_minor", refundsThatAre("pending")),
  },
  {
    name: "order_disputed_sum",
    description: "An order's disputed sum is that of its open and lost chargebacks.",
    brokenBy: orderSum(
      "disputed_minor",
      "d.amount_minor",
      "join paidonce.disputes d on d.payment_id = p.id and d.status <> 'won' and not d.inquiry",
    ),
  },
  {
    name: "order_credited_sum",
    description: "An order's credited sum is what its payments gave to the customer's balance.",
    brokenBy: orderSum("credited_minor", "p.credited_minor"),
  },
  {
    name: "order_reserved_sum",
    description: "An order's reserved sum is what remains of the reservations that its attempts hold.",
    brokenBy: disagreeing(
      "select id, currency, reserved_minor from paidonce.orders",
      `select order_id, currency, (reservation->>'remainingMinor')::bigint from paidonce.attempts
       where reservation->>'status' = 'held' and reservation->>'currency' = currency`,
    ),
  },
  {
    name: "order_due_sum",
    description:
      "An order owes its whole amount, less a provider's discount and write-offs, unless part of a reservation was released.",
    brokenBy: `
      select id, amount_minor as "amountMinor", due_minor as "dueMinor" from paidonce.orders o
      where due_minor <> amount_minor - coalesce((
        select max(discount_minor) from paidonce.payments p where p.order_id = o.id and p.surplus_minor = 0), 0)
        - coalesce((select sum(written_off_minor) from paidonce.payments p where p.order_id = o.id and p.reversed_at is null), 0)
      and not exists (
        select from paidonce.attempts a where a.order_id = o.id and a.reservation->>'status' = 'ended')`,
  },
  {
    name: "amendments_lead_to_the_sum",
    description: "Each amendment starts from the sum that the one before it set, and the last set the order's.",
    brokenBy: `
      select id, amount_minor as "amountMinor" from paidonce.orders where amendments is not null and exists (
        select from json_array_elements(amendments) with ordinality as each(amendment, place)
        where (amendment ->> 'amountMinor')::bigint <> coalesce((amendments -> place::int ->> 'fromMinor')::bigint, amount_minor))`,
  },
  {
    name: "status_has_its_money",
    description: "An order that was paid had the money for it, and one that is refunded gave money back.",
    brokenBy: `
      select o.id, status, due_minor as "dueMinor", coalesce(came.minor, 0) as "receivedMinor" from paidonce.orders o
      left join (select order_id, currency, sum(amount_minor + written_off_minor) as minor from paidonce.payments group by 1, 2) came
        on (came.order_id, came.currency) = (o.id, o.currency)
      where kind <> 'card_setup' and due_minor > coalesce(came.minor, 0)
        and (paid_at is not null or status in ('paid', 'refunded') or status = 'confirmed' and terms is null)
      union all
      select id, status, due_minor, paid_minor from paidonce.orders o
      where status = 'refunded' and credited_minor = 0 and not exists (
        select from paidonce.payments p join paidonce.refunds r on r.payment_id = p.id where p.order_id = o.id)`,
  },
  {
    name: "money_has_its_status",
    description: "A covered order is not left pending, and one whose money has all gone back is refunded.",
    brokenBy: `
      select id, status, due_minor as "dueMinor", ${NET} as "heldMinor" from paidonce.orders o
      where kind <> 'card_setup' and (status = 'pending' and ${NET} >= due_minor
        or status = 'paid' and confirmation = 'automatic' and ${NET} >= due_minor
        or status in ('paid', 'confirmed') and paid_at is not null and paid_minor >= greatest(due_minor, 1)
          and refunded_minor >= paid_minor - credited_minor)`,
  },
  {
    name: "status_has_its_time",
    description: "A paid, confirmed or cancelled order says when it became so.",
    brokenBy: `
      select id, status from paidonce.orders
      where status = 'paid' and kind <> 'card_setup' and paid_at is null
        or status = 'confirmed' and confirmed_at is null or (status = 'cancelled') <> (cancelled_at is not null)`,
  },
  {
    name: "shippable_only_when_covered",
    description: "An order may ship exactly while it is confirmed, and is covered or on terms.",
    brokenBy: `
      select id, status, shippable, terms, due_minor as "dueMinor", ${NET} as "heldMinor" from paidonce.orders o
      where shippable <> (status = 'confirmed' and case
        when terms = 'reservation' then ${NET} + reserved_minor >= due_minor
        else terms is not null or ${NET} >= due_minor end)`,
  },
  {
    name: "one_ship_notice",
    description:
      "An order that was confirmed has exactly one ship notice, which a top-up may lack, and any other has none.",
    brokenBy: `
      select coalesce(o.id, n.stream) as id, o.status, coalesce(n.count, 0) as "shipNotices" from paidonce.orders o
      full join (
        select stream, count(*) from paidonce.notices where type = 'order.confirmed' and destination = 'shop' group by 1
      ) n on n.stream = o.id
      where coalesce(n.count, 0) <> (o.confirmed_at is not null)::int and not (o.kind is not distinct from 'top_up' and n.count is null)`,
  },
  {
    name: "notice_sequence",
    description: "An order's notices to the shop are numbered from 1 with none missing.",
    brokenBy: gapsIn(
      "select id, notice_count from paidonce.orders",
      "select stream, sequence from paidonce.notices where destination = 'shop' and starts_with(stream, 'ord_')",
    ),
  },
  {
    name: "notices_have_their_order",
    description: "A notice about an order can find that order, as it then stood, in the order's history.",
    brokenBy: `
      select id, stream as "orderId", revision from paidonce.notices n where revision is not null and not exists (
        select from paidonce.history h where (h.order_id, h.revision) = (n.stream, n.revision)
          and (h.order_shown is not null or h.order_changes is not null and exists (
            select from paidonce.history whole
            where whole.order_id = h.order_id and whole.revision < h.revision and whole.order_shown is not null)))`,
  },
  {
    name: "history_sequence",
    description: "An order's history is numbered from 1 with no entry missing.",
    brokenBy: gapsIn("select id, revision from paidonce.orders", "select order_id, revision from paidonce.history"),
  },
  {
    name: "one_payable_attempt",
    description: "An order sends buyers to at most one attempt, and never to one that has ended.",
    brokenBy: `
      select order_id as id, array_agg(id) as "attemptIds" from paidonce.attempts where holds_slot
      group by 1 having count(*) > 1 or bool_or(ended_at is not null or status in ('succeeded', 'abandoned'))`,
  },
  {
    name: "attempt_matches_payments",
    description: "An attempt has succeeded exactly when it has a payment, which is on the same order and account.",
    brokenBy: `
      select coalesce(a.id, p.attempt_id) as id, a.status, p.id as "paymentId" from paidonce.attempts a
      full join (select * from paidonce.payments where attempt_id is not null) p on p.attempt_id = a.id
      where case when p.id is null then a.status = 'succeeded' and a.amount_minor > 0
        else (a.status, a.order_id, a.account_id) is distinct from ('succeeded', p.order_id, p.account_id) end`,
  },
  {
    name: "modes_never_mix",
    description: "A payment is in the mode of its order and of its account, so test money pays nothing live.",
    brokenBy: `
      select p.id, p.mode, o.mode as "orderMode", a.mode as "accountMode" from paidonce.payments p
      left join paidonce.orders o on o.id = p.order_id left join paidonce.accounts a on a.id = p.account_id
      where p.mode <> o.mode or p.account_id is not null and p.mode is distinct from a.mode`,
  },
];
