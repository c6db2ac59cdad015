import { basicAuthorization, buildSimulator, type Simulator } from "../../../simulator-kit/index.ts";
import { books } from "./books.ts";
import { clear, pay, payElsewhere, payPage } from "./payments.ts";
import { readRoutes } from "./reads.ts";
import { openDispute, refundByHand, settleDispute, settleRefund } from "./reversals.ts";
import { newState, type Quirks, type RazorpaySimulatorOptions } from "./state.ts";
import { failure, REFUND_KEYS, WEBHOOKS } from "./wire.ts";
import { writeRoutes } from "./writes.ts";

export type { Quirks, RazorpaySimulatorOptions };

/**
 * Razorpay, with state and in its wire format. After a decline, `clear(attemptId, "succeeded")` captures that same
 * payment, as a bank's late answer does.
 * @example const simulator = razorpaySimulator({ quirks: { method: "upi" } }); await simulator.listen();
 */
export function razorpaySimulator(options: RazorpaySimulatorOptions = {}): Simulator {
  return buildSimulator(options, (world) => {
    const state = newState(world, options.quirks);
    const { keyId, keySecret, webhookSecret } = state;
    const authorization = basicAuthorization(keyId, keySecret);
    return {
      provider: "razorpay",
      label: "Razorpay",
      currency: "INR",
      settings: () => ({ keyId, keySecret, webhookSecret }),
      routes: [...writeRoutes(state), ...readRoutes(state)],
      authorized: ({ headers }) => headers.authorization === authorization,
      failure: (problem) => failure(state, problem),
      keys: REFUND_KEYS,
      webhooks: WEBHOOKS,
      payPage: (orderId) => payPage(state, orderId),
      pay: (attemptId, payOptions) => pay(state, attemptId, payOptions),
      clear: (attemptId, outcome) => clear(state, attemptId, outcome),
      payElsewhere: (payment) => payElsewhere(state, payment),
      refund: (paymentId, amount) => refundByHand(state, paymentId, amount),
      settleRefund: (id, status) => settleRefund(state, id, status === "succeeded" ? "processed" : status),
      dispute: (paymentId, amount) => openDispute(state, paymentId, amount),
      settleDispute: (id, status) => settleDispute(state, id, status),
      books: () => books(state),
    };
  });
}
