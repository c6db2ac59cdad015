import { type Evidence, type Finding, index, type OrderFile, total } from "./evidence.ts";
import type { Row } from "./tables.ts";

/** What had come in when the order shipped, less the refunds that the shop had been promised before that round of work. */
function coverMinor({ sale, taken, reservations, refunds }: OrderFile, shipment: Row<"shipments">): number {
  const { shipped_at: shippedAt, round_began_at: beganAt } = shipment;
  const promised = [...sale.refunds.values()].filter(
    ({ acknowledged }) =>
      acknowledged &&
      acknowledged.at < beganAt &&
      refunds.some(({ id, status }) => id === acknowledged.id && status !== "failed"),
  );
  return (
    total(taken, ({ currency, paidAt, amountMinor }) =>
      currency === sale.currency && paidAt <= shippedAt ? amountMinor : 0,
    ) +
    total([...sale.attested.values()], ({ at, amountMinor }) => (at <= shippedAt ? amountMinor : 0)) +
    total(reservations, ({ guaranteed, amountMinor }) => (guaranteed ? amountMinor : 0)) -
    total(promised, ({ amountMinor }) => amountMinor)
  );
}

/** An order ships once, only when it is covered or on terms, and always when it is covered. */
export function* shippedOnce({ orders, journal }: Evidence): Iterable<Finding> {
  for (const order of orders) {
    const { key, sale, row, shipments, heard, dueMinor, heldMinor, wasShown } = order;
    if (sale.kind === "top_up") {
      if (heard.some(({ type }) => type === "order.confirmed"))
        yield { rule: "false notice", key, text: "The shop was told to ship a top-up." };
      continue;
    }
    const noticeIds = new Set(heard.filter(({ type }) => type === "order.confirmed").map(({ id }) => id));
    if (shipments.length > 1 || noticeIds.size > 1) {
      yield { rule: "shipped twice", key, text: `It shipped ${shipments.length} times, on ${noticeIds.size} notices.` };
    }
    const [shipment] = shipments;
    if (shipment && !sale.onTerms && coverMinor(order, shipment) < dueMinor) {
      yield { rule: "shipped uncovered", key, text: `It shipped with ${coverMinor(order, shipment)} of ${dueMinor}.` };
    }
    if (shipment && journal.checksStock && sale.outOfStock && !sale.onTerms)
      yield { rule: "shipped unchecked", key, text: "It shipped although the shop's check would have refused it." };
    const cancelledAt = heard.find(({ type }) => type === "order.cancelled")?.at ?? Infinity;
    if (!sale.cancelAsked && cancelledAt < (sale.expiresAt ?? 0))
      yield { rule: "cancelled unasked", key, text: "It expired before its deadline." };
    const owed = row.status === "confirmed" || (heldMinor >= dueMinor && row.status !== "cancelled");
    const excused = wasShown("confirmation_refused", "shipment_held", "notice_parked", "refund_failed");
    if (!shipment && owed && !excused) {
      yield {
        rule: "never shipped",
        key,
        text: `The ${row.status} order holds ${heldMinor} of ${dueMinor}, and has no case.`,
      };
    }
    if (row.status === "cancelled" && !sale.cancelAsked && row.expires_at === null) {
      yield { rule: "cancelled unasked", key, text: "Nobody cancelled it, and it had no deadline." };
    }
  }
}

/** The shop heard of all that happened, of nothing else, under one id each, and in sequence. */
export function* toldTheTruth({ orders, disputes, journal }: Evidence): Iterable<Finding> {
  // A refund or dispute may have been announced while its payment was in suspense, with no order.
  const heardAbout = index(journal.heard, ({ subjectId }) => subjectId);
  const disputesOf = index(disputes, (row) => row.payment_id);
  for (const { key, sale, row, notices, heard, refunds, payments } of orders) {
    const first = heard.filter((notice, place) => heard.findIndex(({ id }) => id === notice.id) === place);
    const facts: [type: string, subjectId: string | null][] = [];
    if (row.paid_at !== null) facts.push(["order.paid", null]);
    if (row.status === "cancelled" || row.status === "refunded") facts.push([`order.${row.status}`, null]);
    for (const { id, status } of refunds) if (status !== "pending") facts.push([`refund.${status}`, id]);
    for (const { id, status } of payments.flatMap((payment) => disputesOf(payment.id))) {
      facts.push([`dispute.${status === "open" ? "opened" : status}`, id]);
    }
    for (const [type, subjectId] of facts) {
      if ((subjectId ? heardAbout(subjectId) : first).some((notice) => notice.type === type)) continue;
      yield { rule: "notice lost", key, text: `The shop never heard ${type}${subjectId ? ` for ${subjectId}` : ""}.` };
    }
    for (const { id, type, status } of notices) {
      if (status !== "delivered" || first.some((notice) => notice.id === id)) continue;
      yield { rule: "notice lost", key, text: `${type} is marked as delivered, and the shop never heard it.` };
    }
    const paid = first.filter(({ type }) => type === "order.paid").length;
    // Each amendment may make a paid order unpaid again.
    if (paid > sale.everMinor.length - (row.paid_at === null ? 1 : 0))
      yield { rule: "false notice", key, text: `The shop heard order.paid under ${paid} ids.` };
    // A ship notice that was held back comes after those that followed it.
    const sequences = first.filter(({ type }) => type !== "order.confirmed").map(({ sequence }) => sequence);
    if (sequences.some((sequence, place) => sequence <= (sequences[place - 1] ?? 0))) {
      yield {
        rule: "out of sequence",
        key,
        text: `The shop first heard its notices in the order ${sequences.join(", ")}.`,
      };
    }
  }
}
