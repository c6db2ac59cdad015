import { DAY } from "../../../../platform/time.ts";
import { actionsWith, buildSimulator, type OptionsWithQuirks, type Simulator } from "../../../simulator-kit/index.ts";
import { WEBHOOK_POLICY } from "./events.ts";
import { clear, pay, payElsewhere, payPage } from "./payments.ts";
import { SETTLEMENT_TEXT } from "./queries.ts";
import { books, refundByHand, settleRefund } from "./refunds.ts";
import { failure, routes, scopesOf } from "./routes.ts";
import { newId, newState, type Quirks } from "./state.ts";

export type { Quirks };

/**
 * The Stitch API on a real GraphQL executor, so that an invalid query fails. As at Stitch, the return address is
 * part of the page's address, so `pay` gives a `browserReturn` only after a `visit`.
 * @example const simulator = stitchSimulator({ quirks: { payer: "bank" } }); await simulator.listen();
 */
export function stitchSimulator(options: OptionsWithQuirks<Quirks> = {}): Simulator {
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
      payouts: { reference: () => newId(state, "settlement"), bankReference: () => SETTLEMENT_TEXT },
      webhooks: WEBHOOK_POLICY,
      ...actionsWith(state, { payPage, pay, clear, payElsewhere, refund: refundByHand, settleRefund, books }),
    };
  });
}
