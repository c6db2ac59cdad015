import { expect, test } from "vitest";
import { testClock } from "../../../../kit/testing/clock.ts";
import { seededRandom } from "../../../../kit/testing/random.ts";
import { stripeSimulator } from "./index.ts";

test.each([
  ["ISK", 500, 50_000, 15],
  ["JPY", 5000, 5000, 175],
  ["KWD", 5000, 5000, 180],
  ["MGA", 500_000, 5000, 17_500],
])("%s has Stripe's scale on the wire and ISO units in the books", (currency, amountMinor, amount, feeMinor) => {
  const simulator = stripeSimulator();
  simulator.payElsewhere({ amountMinor, currency });
  expect(JSON.parse(simulator.webhooks.raised[0].request().body).data.object.amount).toBe(amount);
  expect(simulator.books()).toMatchObject([{ amountMinor, currency, feeMinor, attemptId: null }]);
});

test("one seed gives the same books and the same bytes", () => {
  const play = (seed) => {
    const simulator = stripeSimulator({ clock: testClock({ frozen: true, start: 1e12 }), random: seededRandom(seed) });
    const reference = simulator.payElsewhere({ amountMinor: 900, currency: "USD" });
    simulator.refund(reference, 100);
    simulator.dispute(reference);
    return [simulator.books(), simulator.webhooks.raised.map((webhook) => webhook.request())];
  };
  expect(play(1)).toEqual(play(1));
  expect(play(1)).not.toEqual(play(2));
});
