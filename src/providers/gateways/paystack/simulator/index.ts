import { buildSimulator, type Simulator } from "../../../simulator-kit/index.ts";
import { books } from "./books.ts";
import { clear, pay, payElsewhere, payPage } from "./payments.ts";
import { readRoutes } from "./reads.ts";
import { moveRefund, openDispute, refundByHand, resolveDispute } from "./reversals.ts";
import { newState, type PaystackSimulatorOptions, type Quirks } from "./state.ts";
import { failure, webhookPolicy } from "./wire.ts";
import { writeRoutes } from "./writes.ts";

export type { PaystackSimulatorOptions, Quirks };

/**
 * Paystack, with state and in its wire format. `quirks` picks among the ways that its accounts differ.
 * @example const simulator = paystackSimulator({ quirks: { passesFeesOn: true } }); await simulator.listen();
 */
export function paystackSimulator(options: PaystackSimulatorOptions = {}): Simulator {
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
      authorized: ({ headers }) => headers.authorization === `Bearer ${state.secretKey}`,
      failure,
      webhooks: webhookPolicy(world.mode),
      payPage: (accessCode) => payPage(state, accessCode),
      pay: (attemptId, payOptions) => pay(state, attemptId, payOptions),
      clear: (attemptId, outcome) => clear(state, attemptId, outcome),
      payElsewhere: (payment) => payElsewhere(state, payment),
      refund: (reference, amountMinor) => refundByHand(state, reference, amountMinor),
      settleRefund: (id, status) => moveRefund(state, id, status === "succeeded" ? "processed" : "failed"),
      dispute: (reference, amountMinor) => openDispute(state, reference, amountMinor),
      settleDispute: (id, status) => resolveDispute(state, id, status),
      books: () => books(state),
    };
  });
}
