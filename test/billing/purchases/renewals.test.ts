import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { type Network, systemNetwork } from "../../../src/platform/network.ts";
import { HOUR } from "../../../src/platform/time.ts";
import { createWorld, type World } from "../../support/world.ts";

/** No simulator here has a subscription product, so an ordinary payment is given the marks of a renewal. */
const marking: Network = async (request, timeoutMs) => {
  if (request.url.endsWith("/invoices/inv_1"))
    return { status: 200, headers: {}, body: JSON.stringify({ id: "inv_1", subscription_id: "sub_1" }) };
  const response = await systemNetwork(request, timeoutMs);
  const body = response.body
    .replaceAll('"plan":{}', '"plan":"PLN_1"')
    .replaceAll('"invoice_id":null', '"invoice_id":"inv_1"');
  return { ...response, body };
};

const payElsewhere = ({ simulator }: World) =>
  simulator.payElsewhere({ amountMinor: 10_000, currency: simulator.currency });

const RENEW = {
  paystack: payElsewhere,
  razorpay: payElsewhere,
  async payfast({ accounts, simulator, url, clock }: World) {
    const { action } = await accounts.payfast.checkouts.create(
      {
        ...{ attemptId: "their-plan", kind: "hosted", amountMinor: 10_000, currency: "ZAR", description: "Plan" },
        ...{ reference: null, lines: [], customer: { id: null, email: "a@example.com", providerId: null } },
        ...{ returnUrl: url, cancelUrl: url, webhookUrl: `${url}/webhooks/payfast` },
        ...{ expiresAt: clock.now() + HOUR, saveCard: true, reserve: false },
      },
      { request: (request) => simulator.handle(request), now: () => clock.now() },
    );
    if ("url" in action) await simulator.visit(action);
    simulator.pay("their-plan");
  },
  async myfatoorah(world: World) {
    world.dropWebhooks();
    payElsewhere(world);
    const { url, body } = world.simulator.webhooks.raised[0].request();
    const Data = {
      Recurring: { Id: "R1", Status: "ACTIVE", InitialInvoiceId: "1" },
      Payment: JSON.parse(String(body)).Data,
    };
    const signature = createHmac("sha256", String(world.simulator.settings.webhookSecret))
      .update("Recurring.Id=R1,Recurring.Status=ACTIVE,Recurring.InitialInvoiceId=1")
      .digest("base64");
    const headers = { "myfatoorah-signature": signature };
    await world.send({ method: "POST", url, headers, body: JSON.stringify({ Event: { Code: 5 }, Data }) });
  },
};

test.each(Object.keys(RENEW) as (keyof typeof RENEW)[])(
  "a renewal by %s's own subscription product is booked once, with a case",
  async (provider) => {
    const world = await createWorld({ providers: [provider], network: marking });
    await RENEW[provider](world);
    await world.settle();
    for (const { id } of (await world.payments.events.list()).data) await world.payments.events.replay(id);
    expect(await world.sql("select reference, amount_minor::int from paidonce.payments")).toEqual([
      { reference: world.simulator.books()[0].reference, amount_minor: 10_000 },
    ]);
    expect((await world.payments.orders.list()).data).toMatchObject([{ kind: "imported", paidMinor: 10_000 }]);
    expect(await world.openCases()).toMatchObject([{ kind: "foreign_subscriptions" }]);
  },
);
