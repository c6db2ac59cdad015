import { DAY } from "../../../../platform/time.ts";
import { buildSimulator, type Simulator } from "../../../simulator-kit/index.ts";
import { WEBHOOK_POLICY } from "./events.ts";
import { clear, pay, payElsewhere, payPage } from "./payments.ts";
import { books, moveRefund, refundByHand } from "./refunds.ts";
import { failure, routes, scopesOf } from "./routes.ts";
import { newState, type Quirks, type StitchSimulatorOptions } from "./state.ts";

export type { Quirks, StitchSimulatorOptions };

/**
 * The Stitch API on a real GraphQL executor, so that an invalid query fails. As at Stitch, the return address is
 * part of the page's address, so `pay` gives a `browserReturn` only after a `visit`.
 * @example const simulator = stitchSimulator({ quirks: { payer: "bank" } }); await simulator.listen();
 */
export function stitchSimulator(options: StitchSimulatorOptions = {}): Simulator {
  return buildSimulator(options, (world) => {
    const state = newState(world, options.quirks);
    const { quirks } = state;
    return {
      provider: "stitch",
      label: "Stitch",
      currency: "ZAR",
      settings: () => ({
        clientId: state.clientId,
        clientSecret: state.clientSecret,
        webhookSecret: `whsec_${state.signingKey.toString("base64")}`,
        beneficiary: { name: "Simulated shop", bankId: "fnb", accountNumber: "62000000002" },
        savedCards: true,
        ...(!quirks.intermediaryAccount && { trustUnconfirmedBankPayments: true }),
      }),
      routes: routes(state),
      authorized: (call) => scopesOf(state, call) !== undefined,
      failure,
      ...(quirks.honoursKeys && { keys: { keyOf: ({ headers }) => headers["idempotency-key"], lifetimeMs: DAY } }),
      webhooks: WEBHOOK_POLICY,
      payPage: (id) => payPage(state, id),
      pay: (attemptId, payOptions) => pay(state, attemptId, payOptions),
      clear: (attemptId, outcome) => clear(state, attemptId, outcome),
      payElsewhere: (payment) => payElsewhere(state, payment),
      refund: (reference, amountMinor) => refundByHand(state, reference, amountMinor),
      settleRefund: (id, status) => moveRefund(state, id, status),
      books: () => books(state),
    };
  });
}
