import { SECOND } from "../../../../platform/time.ts";
import {
  actionsWith,
  buildSimulator,
  type OptionsWithQuirks,
  type Simulator,
  type WebhookPolicy,
} from "../../../simulator-kit/index.ts";
import { books } from "./books.ts";
import { payoutPolicy } from "./deposits.ts";
import { endHold, reservationOf } from "./holds.ts";
import { clear, pay, payElsewhere, payPage } from "./payments.ts";
import { readRoutes } from "./reads.ts";
import { endDispute, endRefund, openDispute, requestRefund } from "./reversals.ts";
import { HOLD_DAYS, type Invoice, newState, type Quirks } from "./state.ts";
import { failure, keyPolicy } from "./wire.ts";
import { writeRoutes } from "./writes.ts";

export type { Quirks };

/** The most that the portal allows, so an outage of a quarter of an hour loses an event. */
const WEBHOOKS: WebhookPolicy = {
  retryDelaysMs: Array.from({ length: 5 }, () => 180 * SECOND),
  timeoutMs: 30 * SECOND,
  acknowledges: ({ status }) => status === 200,
};

/**
 * A Kuwaiti account at MyFatoorah, with state and in its wire format. `quirks` picks among its possible behaviours.
 * @example const simulator = myfatoorahSimulator({ quirks: { paysTwice: true } }); await simulator.listen();
 */
export function myfatoorahSimulator(options: OptionsWithQuirks<Quirks> = {}): Simulator {
  return buildSimulator(options, (world) => {
    const state = newState(world, options.quirks);
    const { apiKey, webhookSecret } = state;
    const invoiceOf = (attemptId: string): Invoice | undefined => state.invoices.by("external", attemptId)[0];
    return {
      provider: "myfatoorah",
      label: "MyFatoorah",
      currency: "KWD",
      settings: () => ({
        apiKey,
        webhookSecret,
        mode: world.mode,
        country: "KWT",
        savedCards: "bypass3ds",
        holdDays: HOLD_DAYS,
      }),
      routes: [...writeRoutes(state), ...readRoutes(state)],
      authorized: `Bearer ${apiKey}`,
      keys: keyPolicy(state),
      payouts: payoutPolicy(state),
      webhooks: WEBHOOKS,
      ...actionsWith(state, { failure, payPage, payElsewhere, dispute: openDispute, books }),
      pay: (attemptId, payOptions) => pay(state, invoiceOf(attemptId), payOptions),
      clear: (attemptId, outcome) => clear(state, invoiceOf(attemptId), outcome),
      refund: (paymentId, amountMinor) =>
        requestRefund(state, { paymentId, amountMinor, externalId: null, key: null })?.id ?? null,
      settleRefund: (id, status) => endRefund(state, id, status === "succeeded" ? "Refunded" : "Canceled"),
      settleDispute: (id, status) => endDispute(state, id, status === "won" ? "RESOLVED" : "LOST"),
      reservation: (attemptId) => reservationOf(state, invoiceOf(attemptId)),
      capture: (attemptId, amountMinor) => endHold(state, invoiceOf(attemptId), amountMinor)?.id ?? null,
      release: (attemptId) => endHold(state, invoiceOf(attemptId)) !== null,
    };
  });
}
