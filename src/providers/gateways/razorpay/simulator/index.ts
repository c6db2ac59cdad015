import {
  actionsWith,
  basicAuthorization,
  buildSimulator,
  type OptionsWithQuirks,
  type Simulator,
} from "../../../simulator-kit/index.ts";
import { books } from "./books.ts";
import { clear, pay, payElsewhere, payPage } from "./payments.ts";
import { readRoutes } from "./reads.ts";
import { openDispute, refundByHand, settleDispute, settleRefund } from "./reversals.ts";
import { payoutPolicy } from "./settlements.ts";
import { newState, type Quirks } from "./state.ts";
import { failure, REFUND_KEYS, WEBHOOKS } from "./wire.ts";
import { writeRoutes } from "./writes.ts";

export type { Quirks };

/**
 * Razorpay, with state and in its wire format. After a decline, `clear(attemptId, "succeeded")` captures that same
 * payment, as a bank's late answer does.
 * @example const simulator = razorpaySimulator({ quirks: { method: "upi" } }); await simulator.listen();
 */
export function razorpaySimulator(options: OptionsWithQuirks<Quirks> = {}): Simulator {
  return buildSimulator(options, (world) => {
    const state = newState(world, options.quirks);
    const { keyId, keySecret, webhookSecret } = state;
    return {
      provider: "razorpay",
      label: "Razorpay",
      currency: "INR",
      settings: () => ({ keyId, keySecret, webhookSecret }),
      routes: [...writeRoutes(state), ...readRoutes(state)],
      authorized: basicAuthorization(keyId, keySecret),
      keys: REFUND_KEYS,
      payouts: payoutPolicy(state),
      webhooks: WEBHOOKS,
      ...actionsWith(state, { failure, payPage, pay, clear, payElsewhere, books }),
      ...actionsWith(state, { refund: refundByHand, settleRefund, dispute: openDispute, settleDispute }),
    };
  });
}
