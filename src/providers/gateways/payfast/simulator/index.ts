import { actionsWith, buildSimulator, type OptionsWithQuirks, type Simulator } from "../../../simulator-kit/index.ts";
import { apiRoutes } from "./api-routes.ts";
import { books, clear, pay, payPage, receive, refund } from "./payments.ts";
import { payoutPolicy } from "./payouts.ts";
import { siteRoutes } from "./site-routes.ts";
import { newState, type Quirks } from "./state.ts";
import { authorized, failure, webhookPolicy } from "./wire.ts";

export type { Quirks };

/**
 * PayFast, with state and in its wire format. It knows a checkout only once `visit` has posted the form, and takes
 * payment for it any number of times. Unlike PayFast's sandbox, it has refunds in test mode.
 * @example const simulator = payfastSimulator({ quirks: { wrapsHistory: true } }); await simulator.listen();
 */
export function payfastSimulator(options: OptionsWithQuirks<Quirks> = {}): Simulator {
  return buildSimulator(options, (world) => {
    const state = newState(world, options.quirks);
    const { merchantId, merchantKey, passphrase } = state;
    return {
      provider: "payfast",
      label: "PayFast",
      currency: "ZAR",
      settings: () => ({ merchantId, merchantKey, passphrase, mode: world.mode }),
      routes: [...siteRoutes(state), ...apiRoutes(state)],
      failure,
      payouts: payoutPolicy(state),
      webhooks: webhookPolicy(world.mode),
      ...actionsWith(state, { authorized, payPage, pay, clear, refund, books }),
      payElsewhere: ({ attemptId = null, amountMinor }) =>
        receive(state, { attemptId, cents: amountMinor, fields: { item_name: "Pay Now" } }),
    };
  });
}
