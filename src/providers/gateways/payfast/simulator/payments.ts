import {
  type BookedPayment,
  basisPoints,
  browserGet,
  type PayOptions,
  type PayPage,
  type PayResult,
} from "../../../simulator-kit/index.ts";
import { type Line, nextId, type Sale, type State, type Visit } from "./state.ts";
import { announce } from "./wire.ts";

export function addLine(state: State, line: Omit<Line, "at" | "balanceCents">): Line {
  state.balanceCents += line.cents + line.feeCents;
  return state.lines.put({ ...line, at: state.world.now(), balanceCents: state.balanceCents });
}

/** Takes the money and says so. Nothing stops one attempt id from being paid again. */
export function receive(state: State, sale: Sale, id = nextId(state), chargedToken?: string): string {
  const { cents } = sale;
  // 3.2% and R2.00, with 15% VAT on both.
  const feeCents = cents === 0 ? 0 : -(basisPoints(cents, 368) + 230);
  if (cents > 0) addLine(state, { id, type: "FUNDS_RECEIVED", paymentId: id, sale, cents, feeCents });
  const token = chargedToken ?? (sale.fields.subscription_type === "2" ? saveCard(state, sale) : undefined);
  announce(state, sale, { id, status: "COMPLETE", feeCents, token });
  return id;
}

function saveCard(state: State, sale: Sale): string {
  const id = [8, 4, 4, 4, 12].map((length) => state.world.random(length)).join("-");
  return state.tokens.put({ id, sale, active: true }).id;
}

function payVisit(state: State, visit: Visit, { outcome = "succeeded", amountMinor }: PayOptions = {}): PayResult {
  const sale = { attemptId: visit.attemptId, fields: visit.fields, cents: amountMinor ?? visit.cents };
  const id = nextId(state);
  const { return_url: returnUrl } = visit.fields;
  const browserReturn = returnUrl && outcome !== "declined" ? browserGet(returnUrl) : null;
  if (outcome !== "declined") state.visits.update(visit.id, { paid: true });
  if (outcome === "succeeded") {
    receive(state, sale, id);
    return { paymentReference: sale.cents > 0 ? id : null, browserReturn };
  }
  if (outcome === "slow") state.clearing.set(visit.attemptId ?? "", { id, sale });
  if (state.quirks.announcesUnpaid) announce(state, sale, { id, status: outcome === "slow" ? "PENDING" : "FAILED" });
  return { paymentReference: null, browserReturn };
}

/** Works as often as it is called, like a buyer who goes back and posts the form again. */
export function pay(state: State, attemptId: string, options?: PayOptions): PayResult | null {
  const visit = state.visits.by("attempt", attemptId).at(-1);
  return visit ? payVisit(state, visit, options) : null;
}

export function payPage(state: State, visitId: string): PayPage | null {
  const visit = state.visits.get(visitId);
  if (!visit) return null;
  return {
    amountMinor: visit.cents,
    currency: "ZAR",
    description: visit.fields.item_name ?? "",
    payable: !visit.paid,
    backUrl: visit.fields.cancel_url ?? null,
    pay: (options) => (visit.paid ? null : payVisit(state, visit, options)),
  };
}

export function clear(state: State, attemptId: string, outcome: "succeeded" | "failed"): void {
  const slow = state.clearing.get(attemptId);
  if (!slow) throw new Error(`The PayFast simulator has no slow payment for ${attemptId}. Pay it slowly first.`);
  state.clearing.delete(attemptId);
  if (outcome === "succeeded") receive(state, slow.sale, slow.id);
  else if (state.quirks.announcesUnpaid) announce(state, slow.sale, { id: slow.id, status: "FAILED" });
}

export function refundableCents(lines: Line[]): number {
  return lines.reduce((left, { cents }) => left + cents, 0);
}

/** PayFast gives a refund no id, so the books name it by its payment, its sum and its place among equal ones. */
function refundsOf(state: State, paymentId: string): BookedPayment["refunds"] {
  const sums = state.lines.by("payment", paymentId).flatMap(({ cents }) => (cents < 0 ? [-cents] : []));
  return sums.map((amountMinor, index) => {
    const place = sums.slice(0, index + 1).filter((sum) => sum === amountMinor).length;
    return {
      reference: `${paymentId}-refund-${amountMinor}-${place}`,
      operationId: null,
      amountMinor,
      status: "succeeded",
    };
  });
}

/** It is instant, and nothing announces it. */
export function refund(state: State, paymentId: string, cents: number): string | null {
  const lines = state.lines.by("payment", paymentId);
  const sale = lines[0]?.sale;
  if (!sale || cents <= 0 || cents > refundableCents(lines)) return null;
  addLine(state, { id: nextId(state), type: "FUNDS_RECEIVED_REVERSAL", paymentId, sale, cents: -cents, feeCents: 0 });
  return refundsOf(state, paymentId).at(-1)?.reference ?? null;
}

export function books(state: State): BookedPayment[] {
  return state.lines
    .all()
    .filter(({ type }) => type === "FUNDS_RECEIVED")
    .map(({ id, sale, cents, feeCents, at }) => ({
      reference: id,
      attemptId: sale.attemptId,
      amountMinor: cents,
      currency: "ZAR",
      paidAt: at,
      feeMinor: -feeCents,
      refunds: refundsOf(state, id),
      disputes: [],
    }));
}
