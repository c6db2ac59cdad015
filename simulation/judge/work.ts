import { type Evidence, type Finding, index } from "./evidence.ts";

/** Once the faults have stopped and time has run on, all is finished or waits for a person who has been told. */
export function* nothingHangs(evidence: Evidence): Iterable<Finding> {
  const { now, journal, events, cases } = evidence;
  // A checkout that was begun under another merchant's key can't be followed once that key is gone.
  const keyIsMissed = cases.some(
    ({ kind, status, decided }) => kind === "account_missing" && (status === "open" || decided),
  );
  const stranded = new Set<string | null>(
    evidence.attempts.flatMap(({ id, order_id }) => (keyIsMissed && journal.strayed.has(id) ? order_id : [])),
  );
  const hanging = (orderId: string | null, text: string): Finding[] =>
    stranded.has(orderId) ? [] : [{ rule: "work left hanging", key: journal.keyOf(orderId), text }];
  const shown = (field: string, id: unknown, mayBeDecided = false): boolean =>
    cases.some(
      ({ status, decided, evidence: about }) => (status === "open" || (mayBeDecided && decided)) && about[field] === id,
    );

  for (const key of journal.leftLocked)
    yield { rule: "left locked", key, text: "A handler that never returned kept its transaction." };

  const eventsOf = index(events, ({ account }) => account);
  for (const [account, count] of journal.acknowledged) {
    const stored = eventsOf(account).length;
    if (stored < count)
      yield {
        rule: "webhook lost",
        key: null,
        text: `${account} got ${count} acknowledgements, and the log has ${stored} rows.`,
      };
  }
  for (const { id, order_id, status, type, detail } of events) {
    if (status === "received" || (status === "failed" && !shown("eventId", String(id), true))) {
      yield* hanging(order_id, `The ${type} event ${id} is ${status}: ${detail}`);
    }
  }
  for (const { id, order_id, kind, status } of evidence.operations) {
    if (status === "succeeded" || status === "refused" || (status === "unknown" && shown("operationId", id))) continue;
    // Where refunds can be told apart only by their sums, one must wait while another is unknown. Both need a case.
    const blocked = evidence.operations.some((other) => other.order_id === order_id && other.status === "unknown");
    if (status === "planned" && blocked && shown("refundId", id, true)) continue;
    yield* hanging(order_id, `The ${kind} ${id} is ${status}, with no case.`);
  }
  for (const { id, stream, type, status } of evidence.notices) {
    if (status === "pending" || (status === "parked" && type !== "case.opened" && !shown("noticeId", id))) {
      yield* hanging(stream, `The ${type} notice is ${status}.`);
    }
  }
  for (const { queue, id, order_id, at } of evidence.due) {
    if (at < now) yield* hanging(order_id, `Row ${id} of ${queue} was due ${Math.round((now - at) / 1000)} s ago.`);
  }
  for (const { row, attempts, refunds, heldMinor, taken, reservations, wasShown } of evidence.orders) {
    const waitsForPerson = wasShown("operation_unknown", "processing_overdue", "refund_overdue");
    for (const { id, status, ended_at } of attempts) {
      const reserved = reservations.some((reservation) => reservation.status === "held");
      if (ended_at === null && !waitsForPerson && !reserved)
        yield* hanging(row.id, `Attempt ${id} is still ${status}.`);
    }
    for (const { id, status } of refunds) {
      if (status === "pending" && !waitsForPerson) yield* hanging(row.id, `Refund ${id} is still pending.`);
    }
    if (
      row.status === "pending" &&
      row.expires_at !== null &&
      heldMinor === 0 &&
      taken.length === 0 &&
      !waitsForPerson
    ) {
      yield* hanging(row.id, "The order is past its deadline and unpaid, and was never cancelled.");
    }
  }
}
