import type { StorePurchase, StoreTransaction } from "../../src/providers/simulator-kit/store.ts";
import { type Evidence, type Finding, index, total } from "./evidence.ts";

/** Access and money follow the sellers' own books, and the shop heard of each change once. */
export function* storesHold(evidence: Evidence): Iterable<Finding> {
  yield* accessAgrees(evidence);
  yield* chargesAgree(evidence);
}

function* accessAgrees({ journal, sellers, grants, now }: Evidence): Iterable<Finding> {
  const grantsOf = index(grants, (row) => row.customer_id);
  const heardOf = index(journal.heard, ({ subjectId }) => subjectId);
  const listed = (names: string[]): string => [...new Set(names)].sort().join(", ") || "nothing";
  for (const [customerId, key] of journal.storeCustomers) {
    const earned = new Set(sellers.flatMap(({ actions }) => actions.entitled(customerId)));
    const theirs = listed([...earned]);
    const ours = listed(
      grantsOf(customerId).flatMap(({ name, access_to }) => ((access_to ?? Infinity) > now ? name : [])),
    );
    if (ours !== theirs)
      yield { rule: "wrong access", key, text: `${customerId} may use ${ours}, and the store says ${theirs}.` };
    const news = [...new Map(heardOf(customerId).map(({ id, type }) => [id, type])).values()];
    if (total(news, (type) => (type === "access.started" ? 1 : -1)) !== earned.size)
      yield { rule: "false notice", key, text: `${customerId} holds ${theirs}, and the shop heard: ${news}.` };
  }
}

function* chargesAgree(evidence: Evidence): Iterable<Finding> {
  const { journal, sellers, orderRows } = evidence;
  const ordersFor = index(orderRows, (row) => row.transaction_id);
  const paymentsOf = index(evidence.payments, (row) => row.order_id);
  const ledgerOf = index(evidence.ledger, (row) => row.payment_id);
  const shipmentsOf = index(evidence.shipments, (row) => row.order_key);
  const casesOf = index(evidence.cases, (row) => row.order_id);
  // By id, so that a charge which two accounts report is there once.
  const charges = new Map<string, { charge: StoreTransaction; purchase: StorePurchase; inStore: boolean }>();
  const visible = new Set<string>();
  for (const { actions, store, relays } of sellers) {
    for (const purchase of actions.purchases()) {
      for (const charge of purchase.transactions) {
        if (!relays || charge === purchase.transactions.at(-1)) visible.add(charge.id);
        if (charge.amountMinor > 0) charges.set(charge.id, { charge, purchase, inStore: store !== null });
      }
    }
  }

  for (const [id, { charge, purchase, inStore }] of charges) {
    const key = journal.storeCustomers.get(purchase.customerId ?? "") ?? null;
    const orders = ordersFor(id);
    const payments = orders.flatMap((row) => paymentsOf(row.id));
    const [order] = orders;
    const [payment] = payments;
    if (!order || !payment) {
      yield { rule: "payment lost", key, text: `We never recorded ${purchase.store}'s ${charge.reason} ${id}.` };
      continue;
    }
    if (orders.length > 1 || payments.length > 1)
      yield { rule: "recorded twice", key, text: `${id} has ${orders.length} orders and ${payments.length} payments.` };
    if (payment.amount_minor !== charge.amountMinor || payment.currency !== charge.currency)
      yield { rule: "sums differ", key, text: `We have ${payment.amount_minor} for ${id}, of ${charge.amountMinor}.` };
    // A provider's own books, with their fees, are compared like those of any payment.
    if (!inStore) continue;
    // A relay shows a refund of the latest period only, so one of an older period can't be asked of us.
    const theirsMinor = charge.refundedAt === null ? 0 : charge.amountMinor;
    const refundedMinor = visible.has(id) ? theirsMinor : order.refunded_minor;
    const postedMinor = total(ledgerOf(payment.id), ({ debit, credit, amount_minor }) =>
      debit === "provider" ? amount_minor : credit === "provider" ? -amount_minor : 0,
    );
    if (order.refunded_minor !== refundedMinor)
      yield {
        rule: "refunds differ",
        key,
        text: `We have ${order.refunded_minor} of ${id} refunded, not ${refundedMinor}.`,
      };
    else if (postedMinor !== charge.amountMinor - refundedMinor)
      yield { rule: "ledger differs", key, text: `The ledger holds ${postedMinor} of ${id}.` };
    const shipped = shipmentsOf(order.key).length;
    const isOneOff = charge.until === null;
    if (shipped > (isOneOff ? 1 : 0)) yield { rule: "shipped twice", key, text: `${id} shipped ${shipped} times.` };
    const shown = casesOf(order.id).some(({ status, decided }) => status === "open" || decided);
    if (isOneOff && purchase.state === "active" && shipped === 0 && !shown)
      yield { rule: "never shipped", key, text: `${id} is paid for, and the shop was never told to deliver it.` };
  }
  for (const { transaction_id: id, paid_minor } of orderRows) {
    if (id !== null && paid_minor > 0 && !charges.has(id))
      yield { rule: "money invented", key: null, text: `No store took ${id}.` };
  }
}
