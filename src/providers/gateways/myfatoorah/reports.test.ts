import { expect, it } from "vitest";
import { AMOUNT_MINOR, allPages, Rig, START } from "../../../kit/conformance/rig.ts";
import { HOUR, MINUTE } from "../../../platform/time.ts";
import { myfatoorah } from "./index.ts";
import { myfatoorahSimulator, type Quirks } from "./simulator/index.ts";

function shop(quirks: Partial<Quirks>) {
  const rig = new Rig({ adapter: myfatoorah, simulator: (options) => myfatoorahSimulator({ ...options, quirks }) });
  const list = (from = START) => allPages(rig.adapter.listActivity({ from, to: rig.clock.now() + HOUR }, rig.io));
  const probe = () => rig.adapter.permissions.find(({ name }) => name === "GetInvoicesReport").probe(rig.io);
  return { rig, list, probe };
}

it("lists payments that raised no event, over several pages", async () => {
  const { rig, list, probe } = shop({ announcesPayments: false, logPageSize: 2 });
  const paid = [await rig.paid(), await rig.paid(), await rig.paid()];
  rig.simulator.pay((await rig.open()).attempt.id, { outcome: "declined" });
  expect(await list()).toMatchObject(
    paid.toReversed().map(({ attempt, payment: { reference } }) => ({
      subject: { attemptId: attempt.id },
      claim: { kind: "payment", reference },
      amountMinor: AMOUNT_MINOR,
    })),
  );
  await probe();
});

it("lists a second payment in its own window, without the invoice's one sum", async () => {
  const { rig, list } = shop({ announcesPayments: false, paysTwice: true });
  const { attempt } = await rig.paid();
  rig.clock.advance(2 * MINUTE);
  const reference = rig.simulator.pay(attempt.id, { amountMinor: 1005 }).paymentReference;
  const listed = await list(START + MINUTE);
  expect(listed.map(({ claim, amountMinor }) => [claim.reference, amountMinor])).toEqual([[reference, undefined]]);
});

it.each([
  [401, ""],
  [404, '{"Message":"No HTTP resource was found"}'],
  [200, '{"IsSuccess":true,"Data":{"Items":[{"InvoiceId":1}],"Pagination":{"PagesCount":1}}}'],
])("falls back on the log of events if the report answers %i %s, and its probe says so", async (status, body) => {
  const { rig, list, probe } = shop({});
  await rig.paid();
  rig.intercept = ({ url }) => (url.includes("/reports/") ? { status, headers: {}, body } : undefined);
  expect(await list()).toHaveLength(1);
  await expect(probe()).rejects.toMatchObject({ kind: "credentials" });
});

it("does not take an outage of the report for its absence", async () => {
  const { rig, list } = shop({});
  rig.intercept = ({ url }) => (url.includes("/reports/") ? { status: 503, headers: {}, body: "" } : undefined);
  await expect(list()).rejects.toMatchObject({ kind: "unavailable" });
});
