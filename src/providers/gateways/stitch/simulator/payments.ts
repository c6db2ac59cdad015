import type { Money } from "../../../../platform/money/amounts.ts";
import { DAY } from "../../../../platform/time.ts";
import { browserGet, type PayOptions, type PayPage, type PayResult } from "../../../simulator-kit/index.ts";
import { announceCharge, announceConsent, announceRequest } from "./events.ts";
import { type Charge, type Consent, newId, type Request, type State, setTimer } from "./state.ts";

const UNSETTLED_AFTER_MS = 7 * DAY;
const NOTHING: Money = { amountMinor: 0, currency: "ZAR" };

type NewRequest = Pick<Request, "amount" | "externalReference"> & Partial<Request>;

export function addRequest(state: State, facts: NewRequest): Request {
  const now = state.world.now();
  const request = state.requests.put({
    id: newId(state, "payreq"),
    created: now,
    at: now,
    expireAt: null,
    payerReference: "Payment",
    beneficiaryReference: "Payment",
    offers: { card: true, bank: true },
    status: "Pending",
    paid: null,
    confirmation: null,
    declinedAt: [],
    ...facts,
  });
  setTimer(state, request.id, request.expireAt, () => moveRequest(state, request.id, { status: "Expired" }));
  return request;
}

export function moveRequest(state: State, id: string, change: Partial<Request>): void {
  setTimer(state, id, null);
  announceRequest(state, "payment", state.requests.update(id, { ...change, at: state.world.now() }));
}

export function moveConsent(state: State, id: string, change: Partial<Consent>): Consent {
  setTimer(state, id, null);
  const consent = state.consents.update(id, { ...change, at: state.world.now() });
  announceConsent(state, consent);
  return consent;
}

export function addCharge(state: State, facts: Pick<Charge, "amount" | "status"> & Partial<Charge>): Charge {
  const blank = { externalReference: null, nonce: null, reason: null, requestId: null, consentId: null };
  return state.charges.put({ id: newId(state, "cardtransaction"), at: state.world.now(), ...blank, ...facts });
}

function confirm(state: State, id: string, status: "Received" | "Unsettled"): void {
  setTimer(state, id, null);
  const request = state.requests.update(id, { confirmation: { status, at: state.world.now() } });
  announceRequest(state, "payment.confirmation", request);
}

function taken(asked: Money, { amountMinor = asked.amountMinor, currency = asked.currency }: PayOptions): Money {
  return { amountMinor, currency };
}

function comeBack(
  state: State,
  { id, externalReference }: Request | Consent,
  status: string,
): PayResult["browserReturn"] {
  const url = state.returnUrls.get(id);
  return url ? browserGet(url, { id, status, externalReference: externalReference ?? "" }) : null;
}

function payRequest(state: State, request: Request, options: PayOptions): PayResult | null {
  const { id, offers, externalReference } = request;
  const { quirks, world } = state;
  const slow = options.outcome === "slow";
  if (request.status !== "Pending" || (slow && !offers.bank)) return null;
  if (options.outcome === "declined") {
    state.requests.update(id, { declinedAt: [...request.declinedAt, world.now()] });
    return { paymentReference: null, browserReturn: null };
  }
  const by = offers.bank && (slow || quirks.payer === "bank" || !offers.card) ? "bank" : "card";
  const amount = taken(request.amount, options);
  const confirmation = quirks.intermediaryAccount ? ({ status: "Pending", at: world.now() } as const) : null;
  moveRequest(state, id, { status: "Completed", paid: { amount, by }, confirmation });
  if (by === "card") {
    const shown = quirks.showsHostedTransactions;
    const charge = addCharge(state, {
      amount,
      status: "succeeded",
      requestId: id,
      ...(shown && { externalReference }),
    });
    if (shown) announceCharge(state, charge);
  } else if (confirmation && slow) {
    setTimer(state, id, world.now() + UNSETTLED_AFTER_MS, () => confirm(state, id, "Unsettled"));
  } else if (confirmation) confirm(state, id, "Received");
  return { paymentReference: confirmation && slow ? null : id, browserReturn: comeBack(state, request, "complete") };
}

/** With no first charge, the card is tested with a transaction of zero. */
function payConsent(state: State, consent: Consent, options: PayOptions): PayResult | null {
  if (consent.status !== "Pending") return null;
  const { id, initialCharge } = consent;
  const { outcome = "succeeded" } = options;
  const amount = initialCharge ? taken(initialCharge.amount, options) : NOTHING;
  const { id: authorizationId } = addCharge(state, { ...initialCharge, amount, status: "pending", consentId: id });
  if (outcome === "slow") moveConsent(state, id, { status: "Processing", authorizationId });
  else endConsent(state, id, authorizationId, outcome === "succeeded");
  return {
    paymentReference: initialCharge && outcome === "succeeded" ? authorizationId : null,
    browserReturn: comeBack(state, consent, outcome === "declined" ? "failed" : "complete"),
  };
}

function endConsent(state: State, id: string, authorizationId: string, granted: boolean): void {
  const outcome: Partial<Charge> = granted
    ? { status: "succeeded" }
    : { status: "failed", reason: "insufficientFunds" };
  const charge = state.charges.update(authorizationId, { ...outcome, at: state.world.now() });
  const { initialCharge } = moveConsent(state, id, { status: granted ? "Granted" : "Failed", authorizationId });
  if (initialCharge) announceCharge(state, charge);
}

export function pay(state: State, attemptId: string, options: PayOptions = {}): PayResult | null {
  const request = state.requests.by("reference", attemptId).findLast(({ status }) => status === "Pending");
  if (request) return payRequest(state, request, options);
  const consent = state.consents.by("reference", attemptId).at(-1);
  return consent ? payConsent(state, consent, options) : null;
}

/** Money can still arrive after Stitch has given it up. */
export function clear(state: State, attemptId: string, outcome: "succeeded" | "failed"): void {
  for (const { id, paid, confirmation } of state.requests.by("reference", attemptId)) {
    if (paid?.by !== "bank" || !confirmation || confirmation.status === "Received") continue;
    if (outcome === "succeeded") confirm(state, id, "Received");
    else if (confirmation.status === "Pending") confirm(state, id, "Unsettled");
  }
  for (const { id, status, authorizationId } of state.consents.by("reference", attemptId)) {
    if (status === "Processing" && authorizationId) endConsent(state, id, authorizationId, outcome === "succeeded");
  }
}

/** With no reference it is a bank payment, since no list can reach the refunds of such a card payment. */
export function payElsewhere(state: State, { attemptId, ...amount }: Money & { attemptId?: string }): string {
  const offers = { card: attemptId !== undefined, bank: true };
  const request = addRequest(state, { amount, externalReference: attemptId ?? null, offers });
  payRequest(state, request, {});
  return request.id;
}

export function payPage(state: State, id: string): PayPage | null {
  const request = state.requests.get(id);
  const consent = state.consents.get(id);
  const page = request ?? consent;
  if (!page) return null;
  return {
    ...(request?.amount ?? consent?.initialCharge?.amount ?? NOTHING),
    description: request ? `Payment ${request.payerReference}` : "Save your card",
    payable: page.status === "Pending",
    backUrl: comeBack(state, page, "closed")?.url ?? null,
    pay: (options) => ("offers" in page ? payRequest(state, page, options) : payConsent(state, page, options)),
  };
}
