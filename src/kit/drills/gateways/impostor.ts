import type { Order, StartedAttempt } from "../../../core/shapes/orders.ts";
import { required } from "../../../platform/collections.ts";
import type { NetworkRequest } from "../../../platform/network.ts";
import { HOUR } from "../../../platform/time.ts";
import { adapterFor, createSimulator } from "../../testing/simulators.ts";
import type { GatewayRun } from "./run.ts";

/** Messages that say an unpaid order is paid. */
export interface Forgeries {
  order: Order;
  attempt: StartedAttempt;
  webhooks: NetworkRequest[];
  browserReturn: NetworkRequest;
}

/** A second simulator, with other keys, takes a payment under our attempt's id. Its messages are right in all but that. */
export async function forgeries(run: GatewayRun): Promise<Forgeries> {
  const { sandbox } = run;
  const order = await run.order();
  const attempt = await sandbox.attempt(order, { account: run.provider });
  run.say(`A buyer opens ${run.adapter.label}'s page, and doesn't pay.`);

  const impostor = await createSimulator(run.provider, { clock: sandbox.clock });
  const webhookUrl = required(run.simulator.webhookUrl, "The webhook address");
  impostor.webhookUrl = webhookUrl;
  const { action } = await (await adapterFor(impostor)).checkouts.create(
    {
      attemptId: attempt.id,
      kind: "hosted",
      amountMinor: order.amountMinor,
      currency: order.currency,
      description: "Forgery",
      reference: null,
      lines: [],
      customer: { id: null, email: "impostor@example.com", providerId: null },
      returnUrl: `${order.payUrl}/return`,
      cancelUrl: order.payUrl,
      webhookUrl,
      expiresAt: sandbox.clock.now() + HOUR,
      saveCard: false,
      reserve: false,
    },
    { request: impostor.handle, now: sandbox.clock.now },
  );
  if ("url" in action) await impostor.visit(action);
  const browserReturn = required(impostor.pay(attempt.id)?.browserReturn, "The impostor's return");
  return { order, attempt, browserReturn, webhooks: impostor.webhooks.raised.map(({ request }) => request()) };
}

/** The forgery must have done nothing, not even spoilt the order for its real buyer. */
export async function expectUnharmed(run: GatewayRun, { order, attempt }: Forgeries): Promise<void> {
  await run.wait();
  const { status, paidMinor, reservedMinor } = await run.sandbox.get(order);
  run.expect("The order is still pending, with no money", [status, paidMinor, reservedMinor], ["pending", 0, 0]);
  await run.expectShipments(order, 0);
  run.simulator.pay(attempt.id);
  await run.wait();
  run.say("Then the buyer really pays.");
  await run.expectPaidOnce(order);
}
