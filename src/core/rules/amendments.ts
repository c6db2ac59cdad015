import { PaidonceError, wrongField } from "../../platform/errors.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { clamp } from "../../platform/time.ts";
import { closeSoon } from "./attempts.ts";
import { type Draft, note, notify, orderOf } from "./draft.ts";
import type { Ids } from "./ids.ts";
import { post } from "./ledger.ts";
import { describeOperation, isUnfinished } from "./operation-rows.ts";
import { reopenOrder } from "./order-status.ts";
import type { OrderRecord, OrderRow } from "./record.ts";
import { countedPayments, isCovered, leftMinor, netMinor, takesMoney, totalUp } from "./sums.ts";

/** They are read with the order each time, so they are bounded. */
const AMENDMENTS_MAX = 100;

type Contents = Pick<OrderRow, "amountMinor" | "description" | "lines">;

/** What is left out stays as it is. */
export interface AmendmentOrder {
  key: string;
  amountMinor: number;
  description?: OrderRow["description"] | undefined;
  lines?: OrderRow["lines"] | undefined;
  expiresAt?: OrderRow["expiresAt"] | undefined;
}

/** Stands for contents that are no longer stored, so that a retry can still be compared with them. */
export function digestOf(ids: Ids, { amountMinor, description, lines }: Contents | AmendmentOrder): string {
  return ids.derive(
    "key",
    "contents",
    JSON.stringify({ amountMinor, description, lines: lines === null ? [] : lines }),
  );
}

/** Says why the order can't be amended now, whatever the change, or gives null. */
export function amendmentObstacle(record: OrderRecord): PaidonceError | null {
  const order = orderOf(record);
  const refused = (why: string): PaidonceError => new PaidonceError("transition_refused", why);
  if (order.kind !== "sale") return new PaidonceError("not_supported", "Only a sale can be amended.");
  if (order.status === "cancelled" || order.status === "refunded")
    return refused(`The order is ${order.status}, so it can't be amended. Create a new one.`);
  if (order.confirmedAt !== null)
    return refused("The order was confirmed for shipping. Refund part of it, or create another order for the extra.");
  if ((order.amendments?.length ?? 0) >= AMENDMENTS_MAX)
    return refused(`An order may be amended ${AMENDMENTS_MAX} times. Cancel it and create a new one.`);
  // Each of these leaves it open how much of the buyer's money the shop may keep.
  if (record.disputes.some((dispute) => dispute.status === "open" && takesMoney(dispute)))
    return new PaidonceError("payment_disputed", "A payment of this order is disputed. Wait for the outcome.");
  if (record.cases.some(({ kind, status }) => kind === "refund_failed" && status === "open"))
    return refused("A refund of this order failed. Settle its case first.");
  const moving = record.operations.find(isUnfinished);
  return moving
    ? new PaidonceError("payment_processing", `The ${describeOperation(moving)} is under way. Wait for its outcome.`)
    : null;
}

/** Changes what a sale is for, and what it costs. The same key changes nothing more, whatever has happened since. */
export function amendOrder(draft: Draft, asked: AmendmentOrder): void {
  const order = orderOf(draft);
  const id = draft.ids.derive("key", "amendment", order.id, asked.key);
  const earlier = order.amendments?.find((each) => each.id === id);
  if (earlier?.asked === digestOf(draft.ids, asked)) return;
  if (earlier) {
    const differs = earlier.amountMinor === asked.amountMinor ? "other contents" : `amountMinor ${earlier.amountMinor}`;
    throw new PaidonceError("key_reused", `This key was used for an amendment with ${differs}. Use a new key.`);
  }
  const obstacle = amendmentObstacle(draft);
  if (obstacle) throw obstacle;
  const { amountMinor, description = order.description, lines = order.lines } = asked;
  if (amountMinor === 0 && order.paidMinor > 0)
    throw wrongField("amountMinor", "can't be zero once something is paid. To give it all back, refund the order");

  const was = { ...order };
  const ended = draft.attempts.filter(({ reservation }) => reservation && reservation.status !== "held");
  const amendment = {
    id,
    at: draft.now,
    fromMinor: was.amountMinor,
    amountMinor,
    was: digestOf(draft.ids, was),
    asked: digestOf(draft.ids, asked),
    reopened: false,
    counted: [...draft.payments, ...draft.refunds, ...draft.disputes, ...ended].map((row) => row.id),
  };
  const past = (order.amendments ?? []).map((each) => ({ ...each, counted: [] }));
  Object.assign(order, { amountMinor, description, lines, amendments: [...past, amendment] });
  note(draft, "amendment", describeChange(was, order));
  notify(draft, "order.amended", id);

  shareOutMoney(draft, order);
  totalUp(draft, order);
  assertReservationIsEnough(order);
  amendment.reopened = order.status === "paid" && !isCovered(order);
  if (amendment.reopened) reopenOrder(draft, order);
  keepDeadline(draft, order, asked.expiresAt, amendment.reopened);
  // What the shop's check refused is no longer what is ordered, so it is asked again.
  if (order.confirmation === "check") order.refusal = null;
  // An open checkout shows the old lines, even where the sum is the same.
  for (const attempt of draft.attempts) if (attempt.endedAt === null) closeSoon(draft, attempt);
}

/** Works out afresh which of the money held is surplus, and takes back as much of a discount or write-off as is no longer needed. */
function shareOutMoney(draft: Draft, order: OrderRow): void {
  let excessMinor = Math.max(netMinor(order) - order.amountMinor, 0);
  let lackingMinor = Math.max(order.amountMinor - netMinor(order), 0);
  for (const payment of countedPayments(draft, order).reverse()) {
    const partMinor = clamp(leftMinor(draft, payment), 0, excessMinor);
    excessMinor -= partMinor;
    // What has gone to the customer's balance was surplus, and is taken off the surplus.
    payment.surplusMinor = payment.creditedMinor + partMinor;
    payment.discountMinor = Math.min(payment.discountMinor, lackingMinor);
    lackingMinor -= payment.discountMinor;
    const needlessMinor = Math.max(payment.writtenOffMinor - lackingMinor, 0);
    post(draft, payment, { kind: "write_off", debit: "sales", credit: "write_offs", amountMinor: needlessMinor });
    payment.writtenOffMinor -= needlessMinor;
    lackingMinor -= payment.writtenOffMinor;
  }
}

/** A buyer can't be asked for more while money is reserved, and letting a reservation go is for the shop to decide. */
function assertReservationIsEnough(order: OrderRow): void {
  if (order.reservedMinor === 0 || netMinor(order) + order.reservedMinor >= order.dueMinor) return;
  throw new PaidonceError(
    "amount_not_accepted",
    `The ${describeAmount(order.reservedMinor, order.currency)} that is reserved can't cover the new sum. Capture it, so that the buyer is asked for the rest, or release it. Then amend the order.`,
  );
}

function keepDeadline({ now }: Draft, order: OrderRow, asked: AmendmentOrder["expiresAt"], reopened: boolean): void {
  // The buyer met the old deadline, so it doesn't bind the rest.
  order.expiresAt = asked === undefined && !reopened ? order.expiresAt : (asked ?? null);
  const matters = asked !== undefined || (!isCovered(order) && order.reservedMinor === 0);
  if (matters && (order.expiresAt ?? Infinity) <= now)
    throw wrongField("expiresAt", asked ? "must be in the future" : "is needed, because the order's time is up");
}

const QUOTE_LENGTH_MAX = 1000;

/** The old words come after the colon, where erasure looks for them. */
function describeChange(was: OrderRow, order: OrderRow): string {
  const sum = ({ amountMinor, currency }: OrderRow): string => describeAmount(amountMinor, currency);
  const change =
    was.amountMinor === order.amountMinor ? `, and stays at ${sum(order)}` : ` from ${sum(was)} to ${sum(order)}`;
  const linesOf = ({ lines }: OrderRow): string =>
    (lines ?? []).map(({ quantity, name }) => `${quantity} × ${name}`).join(", ");
  const replaced = [
    was.description !== order.description && was.description,
    linesOf(was) !== linesOf(order) && linesOf(was),
  ];
  const old = replaced.filter(Boolean).join("; ").slice(0, QUOTE_LENGTH_MAX);
  return `The order was amended${change}.${old && ` It was for: ${old}`}`;
}
