import { type Evidence, type Finding, index, leftMinor, type Taken, total } from "./evidence.ts";
import type { Row } from "./tables.ts";

function listed(
  rows: { reference: string | null; status: string; amountMinor?: number; amount_minor?: number }[],
): string {
  const lines = rows.map((row) => `${row.reference} ${row.status} ${row.amountMinor ?? row.amount_minor}`);
  return lines.sort().join(", ") || "none";
}

/** Our payments, refunds, disputes and ledger equal the providers' books, both ways. */
export function* booksAgree(evidence: Evidence): Iterable<Finding> {
  const { taken, payments, installation, journal } = evidence;
  const recordedAs = index(payments, ({ account, reference }) => `${account} ${reference}`);
  const takenAs = index(taken, ({ account, reference }) => `${account} ${reference}`);
  const attemptsWith = index(evidence.attempts, ({ id }) => id);
  const purchaseOrderIds = new Set(evidence.orderRows.flatMap((row) => (row.transaction_id ? row.id : [])));
  const importedIds = new Set(evidence.orderRows.flatMap((row) => (row.kind === "imported" ? row.id : [])));
  const storeNames = evidence.sellers.flatMap(({ name, store }) => (store ? name : []));
  const refundsOf = index(evidence.refunds, (row) => row.payment_id);
  const disputesOf = index(evidence.disputes, (row) => row.payment_id);
  const ledgerOf = index(evidence.ledger, (row) => row.payment_id);
  const casesOf = index(evidence.cases, (row) => row.payment_id);

  function* compare(theirs: Taken, ours: Row<"payments">, key: string | null): Iterable<Finding> {
    const differs = (rule: string, what: string, we: unknown, they: unknown): Finding[] =>
      we === they
        ? []
        : [{ rule, key, text: `${what} of ${theirs.reference}: we have ${we}, and ${theirs.account} has ${they}.` }];
    yield* differs(
      "sums differ",
      "The sum",
      `${ours.amount_minor} ${ours.currency}`,
      `${theirs.amountMinor} ${theirs.currency}`,
    );
    const seen = refundsOf(ours.id).filter(({ reference, status }) => reference !== null || status === "succeeded");
    yield* differs("refunds differ", "Refunds", listed(seen), listed(theirs.refunds));
    yield* differs("disputes differ", "Disputes", listed(disputesOf(ours.id)), listed(theirs.disputes));
    const postedMinor = total(ledgerOf(ours.id), ({ debit, credit, amount_minor }) =>
      debit === "provider" ? amount_minor : credit === "provider" ? -amount_minor : 0,
    );
    const balanceMinor =
      theirs.amountMinor -
      (theirs.feeMinor ?? 0) -
      total(theirs.refunds, ({ status, amountMinor }) => (status === "succeeded" ? amountMinor : 0)) -
      total(theirs.disputes, ({ withdrawnMinor }) => withdrawnMinor);
    // A membership may renew in the run's last moments, and its fee is looked up a little later.
    const feeAwaited = theirs.paidAt > evidence.now && postedMinor === balanceMinor + (theirs.feeMinor ?? 0);
    if (!feeAwaited) yield* differs("ledger differs", "The balance", postedMinor, balanceMinor);
  }

  for (const theirs of taken) {
    const { account, reference, attemptId } = theirs;
    const rows = recordedAs(`${account} ${reference}`);
    const [ours] = rows;
    // Where a restore has lost the attempt, its money may wait in suspense.
    const forgotten =
      journal.restored && ours?.order_id ? (journal.checkouts.get(attemptId ?? "") ?? ours.order_id) : null;
    const orderId = attemptsWith(attemptId)[0]?.order_id ?? forgotten;
    const key = journal.keyOf(orderId) ?? journal.keyOf(attemptId);
    const what = `${account}'s payment ${reference} for ${attemptId}`;
    if (ours && !attemptId && purchaseOrderIds.has(ours.order_id ?? "")) yield* compare(theirs, ours, key);
    else if (!attemptId?.startsWith(`${installation[0]?.prefix}-`)) {
      if (ours && importedIds.has(ours.order_id ?? "")) yield* compare(theirs, ours, journal.keyOf(ours.order_id));
      else if (ours) yield { rule: "money invented", key, text: `We recorded ${what}, which is somebody else's.` };
    } else if (!ours) yield { rule: "payment lost", key, text: `We never recorded ${what}.` };
    else if (rows.length > 1) yield { rule: "recorded twice", key, text: `We recorded ${what} ${rows.length} times.` };
    else if (ours.order_id !== orderId) yield { rule: "wrong order", key, text: `We put ${what} on ${ours.order_id}.` };
    else {
      yield* compare(theirs, ours, key);
      const shown = casesOf(ours.id).some(({ status, decided }) => status === "open" || decided);
      if (!orderId && leftMinor(theirs) > 0 && !shown) yield { rule: "no case", key, text: `${what} fits no order.` };
    }
  }
  for (const { account, reference, order_id } of payments) {
    if (storeNames.includes(account ?? "") && purchaseOrderIds.has(order_id ?? "")) continue;
    if (account === null || takenAs(`${account} ${reference}`).length > 0) continue;
    yield { rule: "money invented", key: journal.keyOf(order_id), text: `${account} never took ${reference}.` };
  }
}

/** An order's sums follow from the providers' books, and bank and cash money is there as often as it was attested. */
export function* sumsAgree({ orders }: Evidence): Iterable<Finding> {
  for (const { key, sale, row, taken, payments } of orders) {
    const attested = payments.filter(({ source }) => source !== "provider");
    const paidMinor =
      total(taken, ({ currency, amountMinor }) => (currency === sale.currency ? amountMinor : 0)) +
      total(attested, ({ reversed_at, amount_minor }) => (reversed_at ? 0 : amount_minor));
    if (row.amount_minor !== sale.amountMinor)
      yield { rule: "sums differ", key, text: `It is for ${row.amount_minor}, and should be for ${sale.amountMinor}.` };
    if (row.paid_minor !== paidMinor)
      yield { rule: "sums differ", key, text: `We show ${row.paid_minor} paid, of ${paidMinor}.` };
    for (const [reference, { amountMinor, acknowledgedAt }] of sale.attested) {
      const rows = attested.filter(
        (payment) => payment.reference.endsWith(reference) && payment.amount_minor === amountMinor,
      );
      if (rows.filter(({ reversed_at }) => !reversed_at).length > 1)
        yield { rule: "recorded twice", key, text: `${reference} is there twice.` };
      if (acknowledgedAt !== null && rows.length === 0)
        yield { rule: "payment lost", key, text: `${reference} was acknowledged, and is gone.` };
    }
  }
}

/** A second charge is prevented where the provider allows, and money that the order can't use is shown to a person. */
export function* chargedOnce({ orders, orderRows, journal }: Evidence): Iterable<Finding> {
  const rowsWith = index(orderRows, ({ key }) => key);
  for (const { key, orderIds } of journal.sales.values()) {
    const ids = new Set([...orderIds, ...rowsWith(key).map(({ id }) => id)]);
    if (ids.size > 1) yield { rule: "ordered twice", key, text: `One key made ${ids.size} orders.` };
    if (rowsWith(key).length < orderIds.size)
      yield { rule: "order lost", key, text: "It was acknowledged, and is gone." };
  }
  for (const { key, call } of journal.misdirected)
    yield { rule: "wrong merchant", key, text: `${call} went to another merchant.` };
  for (const { key, attemptId } of journal.paidWhenReplaced) {
    yield {
      rule: "charged twice",
      key,
      text: `${attemptId} could have been closed, but took money after it was replaced.`,
    };
  }
  for (const { key, sale, row, taken, heldMinor, dueMinor, wasShown } of orders) {
    if (wasShown("refund_failed", "operation_unknown")) continue;
    const neededMinor = row.status === "cancelled" ? 0 : dueMinor;
    if (heldMinor > neededMinor && !wasShown("surplus_payment", "paid_after_cancel")) {
      yield { rule: "no case", key, text: `The ${row.status} order holds ${heldMinor}, and needs ${neededMinor}.` };
    }
    if (
      taken.some((payment) => payment.currency !== sale.currency && leftMinor(payment) > 0) &&
      !wasShown("wrong_currency")
    ) {
      yield { rule: "no case", key, text: "The order holds money in another currency." };
    }
  }
}
