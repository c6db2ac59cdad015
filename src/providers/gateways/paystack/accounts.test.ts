import { expect, test } from "vitest";
import { Rig } from "../../../kit/conformance/rig.ts";
import { DAY } from "../../../platform/time.ts";
import { paystack } from "./index.ts";
import { paystackSimulator } from "./simulator/index.ts";

const rigWith = (quirks = {}) =>
  new Rig({ adapter: paystack, simulator: (options) => paystackSimulator({ ...options, quirks }) });

test.each([
  ["was paid out is lost", "lost", { status: "lost", withdrawnMinor: 50_000, unclear: undefined }],
  [
    "cost nothing is closed, for a person to confirm",
    null,
    { status: "won", withdrawnMinor: 0, unclear: expect.stringContaining("archived") },
  ],
])("an archived dispute that %s", async (_name, outcome, expected) => {
  const rig = rigWith({ archivesDisputesAfterMs: 30 * DAY });
  const { attempt, payment } = await rig.paid();
  const reference = rig.simulator.dispute(payment.reference);
  if (outcome) rig.simulator.settleDispute(reference, outcome);
  rig.clock.advance(30 * DAY);
  expect(await rig.snapshotOf(attempt, true)).toMatchObject({ oddities: [], payments: [{ disputes: [expected] }] });
});

test.each(["createdAt", "created_at"])("refunds and disputes are dated by %s", async (dateField) => {
  const rig = rigWith({ dateField });
  const { attempt, payment } = await rig.paid();
  rig.simulator.refund(payment.reference, 10_000);
  rig.simulator.dispute(payment.reference);
  const dated = [{ at: rig.clock.now() }];
  expect(await rig.payment(attempt)).toMatchObject({ refunds: dated, disputes: dated });
});

test.each([400, 401, 403])(
  "a server that is not on the key's list of addresses (%i) has its keys refused",
  async (status) => {
    const rig = rigWith();
    const body = JSON.stringify({ status: false, message: "Your IP address is not allowed to make this call" });
    rig.intercept = () => ({ status, headers: {}, body });
    await rig.fails(rig.open(), "credentials");
  },
);
