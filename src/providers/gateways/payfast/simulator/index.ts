import { buildSimulator, type Simulator } from "../../../simulator-kit/index.ts";
import { apiRoutes } from "./api-routes.ts";
import { books, clear, pay, payPage, receive, refund } from "./payments.ts";
import { siteRoutes } from "./site-routes.ts";
import { newState, type PayfastSimulatorOptions, type Quirks } from "./state.ts";
import { authorized, failure, webhookPolicy } from "./wire.ts";

export type { PayfastSimulatorOptions, Quirks };

/**
 * PayFast, with state and in its wire format. It knows a checkout only once `visit` has posted the form, and takes
 * payment for it any number of times. Unlike PayFast's sandbox, it has refunds in test mode.
 * @example const simulator = payfastSimulator({ quirks: { wrapsHistory: true } }); await simulator.listen();
 */
export function payfastSimulator(options: PayfastSimulatorOptions = {}): Simulator {
  return buildSimulator(options, (world) => {
    const state = newState(world, options.quirks);
    const { merchantId, merchantKey, passphrase } = state;
    return {
      provider: "payfast",
      label: "PayFast",
      currency: "ZAR",
      settings: () => ({ merchantId, merchantKey, passphrase, mode: world.mode }),
      routes: [...siteRoutes(state), ...apiRoutes(state)],
      authorized: (call) => authorized(state, call),
      failure,
      webhooks: webhookPolicy(world.mode),
      payPage: (visitId) => payPage(state, visitId),
      pay: (attemptId, payOptions) => pay(state, attemptId, payOptions),
      clear: (attemptId, outcome) => clear(state, attemptId, outcome),
      payElsewhere: ({ attemptId = null, amountMinor }) =>
        receive(state, { attemptId, cents: amountMinor, fields: { item_name: "Pay Now" } }),
      refund: (reference, amountMinor) => refund(state, reference, amountMinor),
      books: () => books(state),
    };
  });
}
