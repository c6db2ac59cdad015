import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { type Call, json, type Route, readForm, routeTable, type View } from "../../../simulator-kit/index.ts";
import { history } from "./history.ts";
import { receive, refund, refundableCents } from "./payments.ts";
import { type Line, nextId, type State } from "./state.ts";
import { announce, refuse, success, wallClock } from "./wire.ts";

const cents = z
  .string()
  .regex(/^[1-9]\d*$/)
  .transform(Number);
const refundForm = z.object({
  amount: cents,
  reason: z.string().refine((text) => [...text].length >= 3 && [...text].length <= 255, "must be 3 to 255 characters"),
  notify_buyer: z.enum(["0", "1"]),
  bank_account_number: z.string().optional(),
});
const chargeForm = z.object({ amount: cents, item_name: z.string().min(1), m_payment_id: z.string().optional() });

const DECLINES = {
  declined: { code: 51, reason: "Not sufficient\nfunds (51)" },
  declined_for_good: { code: 54, reason: "Expired card (54)" },
  needs_buyer: { code: 5, reason: "Do not honour (05)" },
};

function linesOf(view: View<Line, "payment">, { params }: Call): [Line, ...Line[]] {
  const [receipt, ...reversals] = view.by("payment", params.id ?? "");
  return receipt ? [receipt, ...reversals] : refuse("Not found");
}

function refundOffer(state: State, call: Call): NetworkResponse {
  const lines = linesOf(state.lines, call);
  const left = refundableCents(lines);
  const method = state.quirks.fundingType === "CC" ? "PAYMENT_SOURCE" : "BANK_PAYOUT";
  const offer = {
    funding_type: state.quirks.fundingType,
    amount_original: lines[0].cents,
    amount_available_for_refund: left,
    status: left > 0 ? "REFUNDABLE" : "COMPLETED",
    errors: [],
    refund_full: { method: lines.length === 1 ? method : "NOT_AVAILABLE" },
    refund_partial: { method: left > 0 ? method : "NOT_AVAILABLE" },
  };
  return state.quirks.wrapsRefundQuery ? success(offer) : json(offer);
}

function ledger(state: State, call: Call): NetworkResponse {
  const lines = linesOf(state.lines.lagged, call);
  const transactions = lines.map(({ cents, at }) => ({
    amount: cents > 0 ? cents : String(cents),
    date: wallClock(at),
    type: cents > 0 ? "Funds Received" : "Funds Received (Refund)",
  }));
  if (state.quirks.newestFirst) transactions.reverse();
  return success({ available_balance: refundableCents(lines), transactions });
}

function createRefund(state: State, call: Call): NetworkResponse {
  const { amount, bank_account_number: bankAccount } = readForm(call.body, refundForm);
  const [{ id }] = linesOf(state.lines, call);
  if (state.quirks.fundingType !== "CC" && !bankAccount) refuse(false, "Bank details are required");
  return refund(state, id, amount) ? success(true) : refuse(false, "The amount is more than is available");
}

function tokenOf(state: State, { params }: Call): ReturnType<State["tokens"]["require"]> {
  return state.tokens.get(params.token ?? "") ?? refuse("Not found");
}

function activeToken(state: State, call: Call): ReturnType<typeof tokenOf> {
  const token = tokenOf(state, call);
  return token.active ? token : refuse(4, "The subscription is not in a valid state.");
}

function charge(state: State, call: Call): NetworkResponse {
  const { amount, item_name, m_payment_id: attemptId = null } = readForm(call.body, chargeForm);
  const token = activeToken(state, call);
  const outcome = state.world.cardOutcome(attemptId ?? "");
  if (outcome !== "succeeded") {
    const decline = DECLINES[outcome];
    return state.quirks.declineStatus === 200
      ? success(String(decline.code).padStart(2, "0"), { message: decline.reason })
      : refuse(decline);
  }
  // Its notification repeats the custom fields of the form that saved the card.
  const sale = { attemptId, cents: amount, fields: { ...token.sale.fields, item_name, item_description: "" } };
  const id = receive(state, sale, nextId(state), token.id);
  return success(state.world.mode === "live" ? "true" : true, {
    message: "Transaction was successful(00)",
    pf_payment_id: id,
  });
}

function cancel(state: State, call: Call): NetworkResponse {
  if (call.headers["content-length"] === undefined) refuse("Length required", false, 411);
  const { id, sale } = activeToken(state, call);
  state.tokens.update(id, { active: false });
  announce(state, sale, { id: nextId(state), status: "CANCELLED", token: id });
  return success(true);
}

function fetchToken(state: State, call: Call): NetworkResponse {
  const { id, active } = tokenOf(state, call);
  return success({
    token: id,
    status: active ? 1 : 2,
    status_reason: "",
    status_text: active ? "ACTIVE" : "CANCELLED",
  });
}

export function apiRoutes(state: State): Route[] {
  return routeTable(state, [
    ["GET", "/transactions/history", "read", history],
    ["GET", "/refunds/query/:id", "read", refundOffer],
    ["GET", "/refunds/:id", "read", ledger],
    ["POST", "/refunds/:id", "money", createRefund],
    ["POST", "/subscriptions/:token/adhoc", "money", charge],
    ["PUT", "/subscriptions/:token/cancel", "write", cancel],
    ["GET", "/subscriptions/:token/fetch", "read", fetchToken],
  ]);
}
