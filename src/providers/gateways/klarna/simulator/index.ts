import { DAY } from "../../../../platform/time.ts";
import {
  actionsWith,
  buildSimulator,
  type OptionsWithQuirks,
  type Simulator,
  type SimulatorDefinition,
} from "../../../simulator-kit/index.ts";
import { bookedReservation, books, referenceOf } from "./books.ts";
import { ORDERS, orderRoutes } from "./order-routes.ts";
import { addCapture, addRefund, credited, decideFraud, end, placeOrder } from "./orders.ts";
import { isPayable, pay, sessionRoutes } from "./sessions.ts";
import { payoutPolicy, settlementRoutes } from "./settlements.ts";
import { errorAnswer, type KlarnaQuirks, newState, type Order, type State, USUAL_QUIRKS } from "./state.ts";

export type { KlarnaQuirks };

/** The common options, and the account to simulate. */
export interface KlarnaSimulatorOptions extends OptionsWithQuirks<KlarnaQuirks> {
  /** The one pair that the account may sell in. The default is Germany and the euro. */
  market?: { country: string; currency: string };
}

const ERROR_CODES = {
  400: "BAD_VALUE",
  401: "UNAUTHORIZED",
  404: "NOT_FOUND",
  429: "TOO_MANY_REQUESTS",
  500: "INTERNAL_SERVER_ERROR",
  503: "TEMPORARILY_UNAVAILABLE",
};

/**
 * Klarna's hosted page, orders and settlements, with state and in their wire format. `pay` only reserves, and each
 * capture is a payment named `<order id>:<capture id>`. It sends no callbacks and has no disputes.
 * @example const simulator = klarnaSimulator({ market: { country: "SE", currency: "SEK" } }); await simulator.listen();
 */
export function klarnaSimulator(options: KlarnaSimulatorOptions = {}): Simulator & { quirks: KlarnaQuirks } {
  const quirks = { ...USUAL_QUIRKS, ...options.quirks };
  const { market = { country: "DE", currency: "EUR" } } = options;
  const simulator = buildSimulator(options, (world) => define(newState(world, quirks, market)));
  return Object.assign(simulator, { quirks });
}

function define(state: State): SimulatorDefinition {
  const { apiKey, market, sessions } = state;
  const orderOf = (attemptId: string): Order | undefined => state.orders.by("attempt", attemptId).at(-1);
  return {
    provider: "klarna",
    label: "Klarna",
    currency: market.currency,
    settings: () => ({ apiKey, region: "eu", purchaseCountry: market.country, currencies: [market.currency] }),
    routes: [sessionRoutes, orderRoutes, settlementRoutes].flatMap((routes) => routes(state)),
    authorized: `Basic ${apiKey}`,
    failure: ({ status, message }) => errorAnswer(state, status, ERROR_CODES[status], message),
    keys: {
      keyOf: ({ method, path, headers }) =>
        method === "POST" && path.startsWith(ORDERS) ? headers["klarna-idempotency-key"] : undefined,
      lifetimeMs: DAY,
      // A 500 that follows the work is always kept, or the key would protect nothing.
      keeps: ({ status }) => state.quirks.keepsErrors || status < 400 || status >= 500,
    },
    payouts: payoutPolicy(state),
    webhooks: { retryDelaysMs: [], timeoutMs: 0 },
    payPage(id) {
      const session = sessions.get(id);
      if (!session) return null;
      const { order_lines, order_amount: amountMinor, purchase_currency: currency } = session.purchase;
      const description = order_lines.map(({ name }) => name).join(", ");
      const page = { description, amountMinor, currency, backUrl: session.urls.back ?? null };
      return { ...page, payable: isPayable(state, session), pay: (options) => pay(state, session, options) };
    },
    pay: (attemptId, options) => pay(state, sessions.by("attempt", attemptId).at(-1), options),
    clear(attemptId, outcome) {
      const order = orderOf(attemptId);
      if (order?.fraud === "PENDING") decideFraud(state, order.id, outcome === "succeeded");
    },
    payElsewhere({ amountMinor, currency, attemptId }) {
      const purchase = { purchase_country: market.country, purchase_currency: currency, order_amount: amountMinor };
      const order = placeOrder(state, { ...purchase, order_lines: [], merchant_reference2: attemptId }, "ACCEPTED");
      const reference = captureInPortal(state, order, amountMinor);
      if (!reference) throw new Error(`The Klarna simulator can't take ${amountMinor}. Give a sum above zero.`);
      return reference;
    },
    ...actionsWith(state, { refund: refundInPortal, books }),
    reservation: (attemptId) => bookedReservation(state, orderOf(attemptId)),
    capture: (attemptId, amountMinor) => captureInPortal(state, orderOf(attemptId), amountMinor),
    release(attemptId) {
      const order = orderOf(attemptId);
      return order !== undefined && end(state, order, order.captures.length > 0 ? "released" : "cancelled");
    },
  };
}

function captureInPortal(state: State, order: Order | undefined, amount: number): string | null {
  const capture = order && addCapture(state, order, { amount, lines: [] });
  return capture ? referenceOf(order, capture) : null;
}

/** Staff pick the lines of one capture. Where it has none, the oldest invoice is credited. */
function refundInPortal(state: State, reference: string, amount: number): string | null {
  const [orderId = "", captureId] = reference.split(":");
  const order = state.orders.require(orderId);
  const capture = order.captures.find(({ id }) => id === captureId);
  if (!capture || amount > capture.amount - credited(order, capture)) return null;
  const lines = capture.lines
    .slice(0, 1)
    .map((line) => ({ ...line, quantity: 1, unit_price: amount, total_amount: amount }));
  return addRefund(state, order, { amount, lines })?.id ?? null;
}
