import { actionsWith, buildSimulator, type OptionsWithQuirks, type Simulator } from "../../../simulator-kit/index.ts";
import { books } from "./books.ts";
import { clear, pay, payElsewhere, payPage } from "./payments.ts";
import { readRoutes } from "./reads.ts";
import { openDispute, refundByHand, settleDispute, settleRefund } from "./reversals.ts";
import { payoutPolicy } from "./settlements.ts";
import { newState, type Quirks } from "./state.ts";
import { failure, webhookPolicy } from "./wire.ts";
import { writeRoutes } from "./writes.ts";

export type { Quirks };

/**
 * Paystack, with state and in its wire format. `quirks` picks among the ways that its accounts differ.
 * @example const simulator = paystackSimulator({ quirks: { passesFeesOn: true } }); await simulator.listen();
 */
export function paystackSimulator(options: OptionsWithQuirks<Quirks> = {}): Simulator {
  return buildSimulator(options, (world) => {
    const state = newState(world, options.quirks);
    return {
      provider: "paystack",
      label: "Paystack",
      currency: "NGN",
      settings: () => ({
        secretKey: state.secretKey,
        ...(state.quirks.signatures !== "legacy" && { webhookSecret: state.signingSecret }),
      }),
      routes: [...writeRoutes(state), ...readRoutes(state)],
      authorized: `Bearer ${state.secretKey}`,
      failure,
      payouts: payoutPolicy(state),
      webhooks: webhookPolicy(world.mode),
      ...actionsWith(state, { payPage, pay, clear, payElsewhere, books }),
      ...actionsWith(state, { refund: refundByHand, settleRefund, dispute: openDispute, settleDispute }),
    };
  });
}
