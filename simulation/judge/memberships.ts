import { type Evidence, type Finding, index, leftMinor, total } from "./evidence.ts";

/** No stretch of time is charged to a card twice, access follows the providers' books, and the shop knows of it. */
export function* membershipsHold(evidence: Evidence): Iterable<Finding> {
  const { journal, now } = evidence;
  const rowsWith = index(evidence.memberships, ({ key }) => key);
  const periodsOf = index(evidence.periods, (row) => row.membership_id);
  const ordersWith = index(evidence.orderRows, ({ id }) => id);
  const attemptsOf = index(evidence.attempts, (row) => row.order_id);
  const takenBy = index(evidence.taken, ({ attemptId }) => attemptId);
  const paidByLink = index(evidence.taken, ({ attemptId }) => journal.checkouts.get(attemptId ?? ""));
  const heardOf = index(journal.heard, ({ subjectId }) => subjectId);

  for (const [key, { id, cancelledAt }] of journal.members) {
    const [row, second] = rowsWith(key);
    if (row?.id !== id || second) {
      yield { rule: "order lost", key, text: "Its key no longer names the membership that was acknowledged." };
      continue;
    }
    let chargedTo = 0;
    let paidNow = false;
    let inGrace = false;
    for (const period of periodsOf(id)) {
      const attempts = attemptsOf(period.order_id);
      const charges = attempts.flatMap((attempt) => (attempt.kind === "card" ? takenBy(attempt.id) : []));
      if (charges.length > (period.starts_at < chargedTo ? 0 : 1))
        yield { rule: "charged twice", key, text: `Period ${period.number} was charged for more than once.` };
      const byLink = paidByLink(period.order_id).filter((payment) => leftMinor(payment) === payment.amountMinor);
      if (
        charges.some(({ paidAt }) =>
          byLink.some((earlier) => earlier.paidAt < journal.blindSince(earlier.account, paidAt)),
        )
      )
        yield {
          rule: "charged twice",
          key,
          text: `Period ${period.number} was paid by link, and then charged to the card.`,
        };
      if (cancelledAt !== null && period.opened_at > cancelledAt)
        yield { rule: "charged unasked", key, text: `Period ${period.number} was billed after the cancellation.` };
      const [order] = ordersWith(period.order_id);
      if (order?.status === "cancelled") continue;
      if (charges.length > 0) chargedTo = period.ends_at;
      if (period.order_id !== row.order_id || period.ends_at <= now) continue;
      const heldMinor = total(evidence.takenFor(period.order_id), leftMinor);
      const unseen = evidence.refunds.filter(
        ({ payment_id, reference, status }) =>
          reference === null &&
          status !== "failed" &&
          evidence.payments.some((payment) => payment.id === payment_id && payment.order_id === period.order_id),
      );
      paidNow = heldMinor - total(unseen, (refund) => refund.amount_minor) - (order?.credited_minor ?? 0) > 0;
      inGrace = order?.status === "pending" && now < period.opened_at + row.grace_ms;
    }

    const active = (row.access_to ?? 0) > now;
    const free = row.order_id === null && (row.ends_at ?? 0) > now;
    const earned = (paidNow || free) && row.end_reason !== "cancelled";
    if (active !== earned && !inGrace)
      yield { rule: "wrong access", key, text: `Access is ${active ? "on" : "off"}, and the money says otherwise.` };
    const news = [...new Map(heardOf(key).map((notice) => [notice.id, notice.type])).values()];
    const alternate = news.every((type, place) => type === (place % 2 ? "access.ended" : "access.started"));
    if (!alternate || (news.length % 2 === 1) !== active)
      yield { rule: "false notice", key, text: `Access is ${active ? "on" : "off"}, and the shop heard: ${news}.` };
  }
}
