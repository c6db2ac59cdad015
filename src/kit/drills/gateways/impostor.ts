import type { Order, StartedAttempt } from "../../../core/shapes/orders.ts";
import { required } from "../../../platform/collections.ts";
import type { NetworkRequest } from "../../../platform/network.ts";
import { HOUR } from "../../../platform/time.ts";
import { adapterFor, createSimulator } from "../../testing/simulators.ts";
import type { Scene } from "../scene.ts";

/** Messages that say an unpaid order is paid. */
export interface Forgeries {
  order: Order;
  attempt: StartedAttempt;
  webhooks: NetworkRequest[];
  browserReturn: NetworkRequest;
}

/** A second simulator, with other keys, takes a payment under our attempt's id. Its messages are right in all but that. */
export async function forgeries(scene: Scene): Promise<Forgeries> {
  const { stage, setting } = scene;
  const order = await scene.order();
  const attempt = await stage.attempt(order, { account: setting.provider });
  scene.say(`A buyer opens ${scene.adapter.label}'s page, and doesn't pay.`);

  const impostor = await createSimulator(setting.provider, { clock: stage.clock });
  const webhookUrl = required(scene.simulator.webhookUrl, "The webhook address");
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
      expiresAt: stage.clock.now() + HOUR,
      saveCard: false,
      reserve: false,
    },
    { request: impostor.handle, now: stage.clock.now },
  );
  if ("url" in action) await impostor.visit(action);
  const browserReturn = required(impostor.pay(attempt.id)?.browserReturn, "The impostor's return");
  return { order, attempt, browserReturn, webhooks: impostor.webhooks.raised.map(({ request }) => request()) };
}

/** The forgery must have done nothing, not even spoilt the order for its real buyer. */
export async function expectUnharmed(scene: Scene, { order, attempt }: Forgeries): Promise<void> {
  await scene.wait();
  const { status, paidMinor, reservedMinor } = await scene.stage.get(order);
  scene.expect("The order is still pending, with no money", [status, paidMinor, reservedMinor], ["pending", 0, 0]);
  await scene.expectShipments(order, 0);
  scene.simulator.pay(attempt.id);
  await scene.wait();
  scene.say("Then the buyer really pays.");
  await scene.expectPaidOnce(order);
}
