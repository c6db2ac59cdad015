import { expect, test } from "vitest";
import { AMOUNT_MINOR, allPages, Rig, START } from "../../../kit/conformance/rig.ts";
import { DAY } from "../../../platform/time.ts";
import { probePermissions } from "../../adapter-kit/permissions.ts";
import { stitch } from "./index.ts";
import { stitchSimulator } from "./simulator/index.ts";

const rigWith = (quirks = {}) =>
  new Rig({ adapter: stitch, simulator: (options) => stitchSimulator({ ...options, quirks }) });
const list = (rig, from = START) => allPages(rig.adapter.payouts.list({ from, to: rig.clock.now() + 1 }, rig.io));
const linesOf = (rig, payout) => allPages(rig.adapter.payouts.lines(payout, rig.io));
const answering = (pattern, body) => (request) =>
  pattern.test(request.body) ? { status: 200, headers: {}, body: JSON.stringify(body) } : undefined;
const pageOf = (...nodes) => ({ edges: nodes.map((node) => ({ node })), pageInfo: { hasNextPage: false } });
const amount = { quantity: "12.5", currency: "ZAR" };

test("a settlement is dated by its latest payment, and a failed one's payments are listed again", async () => {
  const rig = rigWith({ pageSizeMax: 1 });
  const first = await rig.paid();
  rig.clock.advance(DAY);
  const createdAt = rig.clock.now();
  const second = await rig.paid();
  const failed = rig.simulator.payOut();
  rig.clock.advance(DAY);
  rig.simulator.failPayout(failed);
  const reference = rig.simulator.payOut();
  const payouts = await list(rig);
  expect(payouts).toMatchObject([
    { reference, status: "sent", createdAt, amountMinor: 2 * AMOUNT_MINOR },
    { reference: failed, status: "failed", createdAt, failureReason: "bank_error" },
  ]);
  expect(await linesOf(rig, payouts[0])).toMatchObject(
    [first, second].map(({ payment }) => ({ paymentReference: payment.reference, amountMinor: AMOUNT_MINOR })),
  );
});

test("the list is read no further back than the window", async () => {
  const rig = rigWith({ pageSizeMax: 2 });
  for (let day = 0; day < 10; day++) {
    await rig.paid();
    rig.simulator.payOut();
    rig.clock.advance(DAY);
  }
  let calls = 0;
  rig.intercept = ({ body }) => void (/query Settlements/.test(body) && calls++);
  expect(await list(rig, START + 7 * DAY)).toHaveLength(3);
  expect(calls).toBe(3);
});

test("a pending settlement is left out, and one without payments takes its neighbour's date", async () => {
  const rig = rigWith();
  const settlement = (id, status, ...payments) => {
    return { id, amount, status: { __typename: `Settlement${status}` }, last_directDeposits: pageOf(...payments) };
  };
  const page = pageOf(settlement("a", "Pending", { at: "2027-01-03T08:00:00Z" }), settlement("b", "Submitted"));
  rig.intercept = answering(/Settlements/, { data: { client: { page } } });
  expect(await list(rig, 0)).toMatchObject([{ reference: "b", createdAt: Date.UTC(2027, 0, 3, 8), amountMinor: 1250 }]);
});

test("a direct deposit is a line, and a settlement that Stitch doesn't know fails", async () => {
  const rig = rigWith();
  await rig.paid();
  const reference = rig.simulator.payOut();
  await rig.fails(linesOf(rig, { reference: "unknown" }), "unavailable");
  rig.intercept = answering(/directDeposits/, { data: { node: { page: pageOf({ id: "d", amount }) } } });
  expect((await linesOf(rig, { reference })).at(-1)).toMatchObject({ paymentReference: "d", amountMinor: 1250 });
});

test("a client that may not read settlements is warned, and still works", async () => {
  const rig = rigWith();
  expect((await probePermissions(rig.adapter, rig.io)).problems).toEqual([]);
  rig.intercept = answering(/Settlements/, { errors: [{ message: "No", extensions: { code: "FORBIDDEN" } }] });
  expect((await probePermissions(rig.adapter, rig.io)).problems).toEqual([
    { isFatal: false, message: expect.stringContaining('lacks the permission "list payouts"') },
  ]);
});
