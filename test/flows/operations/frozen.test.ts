import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { expect, onTestFinished, test } from "vitest";
import { systemNetwork } from "../../../src/platform/network.ts";
import { HOUR } from "../../../src/platform/time.ts";
import { serve } from "../../edges/http/support.ts";
import { moneyCalls } from "../../support/money.ts";
import { createWorld } from "../../support/world.ts";

/** Stands for a freeze just after the next POST was handed to the HTTP client, and before it is written. */
function freezeOnce(during: () => void) {
  const listener = ({ request }) => {
    if (request.method !== "POST") return;
    unsubscribe("undici:request:create", listener);
    during();
  };
  subscribe("undici:request:create", listener);
  onTestFinished(() => void unsubscribe("undici:request:create", listener));
}

test("a refund whose deadline passed while its process was frozen doesn't leave, and is planned again", async () => {
  const world = await createWorld({ providers: ["paystack"] });
  const [payment] = (await world.paidOrder()).payments;
  freezeOnce(() => world.clock.advance(HOUR));
  await world.payments.refunds.create({ key: "r", paymentId: payment.id, amountMinor: 3000 });
  expect(moneyCalls(world.simulator)).toBe(0);
  await world.pass(HOUR);
  expect(world.simulator.books()[0].refunds).toMatchObject([{ amountMinor: 3000 }]);
});

test("no request is written after its time, even before its timer has run", async () => {
  let received = 0;
  const url = await serve((_request, response) => response.end(String(++received)));
  await systemNetwork({ method: "GET", url }, 10_000);
  freezeOnce(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30));
  await expect(systemNetwork({ method: "POST", url }, 10)).rejects.toThrow("no answer within 10 ms");
  expect((await systemNetwork({ method: "GET", url }, 10_000)).body).toBe("2");
});
