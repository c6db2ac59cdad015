import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createMemberWorld, visit } from "./members.ts";

test.each(["stripe", "paystack", "payfast"] as const)(
  "on %s, a sign-up says that it recurs, keeps the card with those words, and renews",
  async (provider) => {
    const club = await createMemberWorld({ providers: [provider] });
    const { id, payUrl } = await club.create({ currency: "ZAR" });
    await club.pass(10 * MINUTE);
    const form = await visit(payUrl);
    const consent =
      "By paying, you let Fern save your card and charge it ZAR 9.00 a month from February 10, 2030, until you cancel.";
    expect(form.words).toContain("Start your membership");
    expect(form.words).toContain("renews on February 10, 2030 at ZAR 9.00 a month, until you cancel");
    expect(form.words).toContain(consent);
    await club.finish(await form.send());
    expect((await club.customers.get("ada")).cards[0].consent.text.replaceAll("\u00a0", " ")).toBe(consent);

    await club.goTo("2030-02-10T12:01Z");
    expect(await club.memberships.get(id)).toMatchObject({ status: "active", period: { number: 2 } });
    expect(club.simulator.books().map(({ amountMinor }) => amountMinor)).toEqual([900, 900]);
    expect(club.mailed().sort()).toEqual([
      "Your membership with Fern has started",
      "Your receipt from Fern",
      "Your receipt from Fern",
    ]);
  },
);

test("the terms give a quarter, seats and the end of an introductory price", async () => {
  const club = await createMemberWorld();
  const { payUrl } = await club.create({ intervalCount: 3, quantity: 2, intro: { amountMinor: 100, periods: 2 } });
  expect((await visit(payUrl)).words).toContain(
    "renews on April 10, 2030 at $2.00 every 3 months until July 10, 2030, then $18.00 every 3 months, until you cancel",
  );
});

test("a member can keep their card to themselves, and stays on links until they tick the box", async () => {
  const club = await createMemberWorld();
  const { id, cardId } = await club.signUp({}, { dontSaveCard: "yes" });
  expect([cardId, (await club.customers.get("ada")).cards]).toEqual([null, []]);
  await club.goTo("2030-02-10T12:01Z");
  const form = await visit((await club.memberships.get(id)).payUrl);
  expect(form.words).toContain("Renew your membership");
  expect(form.words).not.toContain("By paying");
  await club.finish(await form.send({ saveCard: "yes" }));
  expect((await club.customers.get("ada")).cards[0].consent.text).toContain("$9.00 a month from March 10, 2030");
  expect((await club.memberships.get(id)).cardId).not.toBeNull();
});

test.each([{ providers: ["ikhokha"] }, { shop: { offerToSaveCard: false } }])(
  "with %o nothing is said of saving a card",
  async (options) => {
    const club = await createMemberWorld(options as object);
    const form = await visit((await club.create({ currency: "ZAR" })).payUrl);
    expect(form.words).toContain("You will pay each renewal by a link");
    expect(form.words).not.toMatch(/save/i);
    await club.finish(await form.send());
    expect((await club.customers.get("ada")).cards).toEqual([]);
  },
);

test("the choice about the card outlasts a decline, on a sale and on a sign-up", async () => {
  const club = await createMemberWorld();
  const sale = await club.order({ customer: { id: "bob" } });
  for (const [{ payUrl }, box] of [
    [sale, "saveCard"],
    [await club.create(), "dontSaveCard"],
  ] as const) {
    expect((await visit(payUrl)).fields).not.toHaveProperty(box);
    await club.finish(await (await visit(payUrl)).send({ [box]: "yes" }), "declined");
    expect((await visit(`${payUrl}?choose`)).fields).toHaveProperty(box);
  }
});

test("nobody agrees to a price that they were not shown", async () => {
  const club = await createMemberWorld();
  const { id, payUrl, period } = await club.create();
  const form = await visit(payUrl);
  await club.memberships.changePrice(id, { amountMinor: 1900 });
  const again = await form.send();
  expect([again.status, (await club.get({ id: period.orderId })).attempts]).toEqual([409, []]);
  expect(again.words).toMatch(/The terms have changed.*\$19.00 a month/);
  expect((await again.send()).status).toBe(303);
});

test("a sign-up that is left unpaid gets one mail, after an hour, and none when it lapses", async () => {
  const club = await createMemberWorld();
  const { id, payUrl } = await club.create();
  await club.finish(await (await visit(payUrl)).send(), "declined");
  await club.pass(HOUR - MINUTE, 10 * MINUTE);
  expect(club.mailed()).toEqual([]);
  await club.pass(2 * MINUTE);
  expect(club.mailed()).toEqual(["Your first payment to Fern"]);
  await club.pass(32 * DAY, 8 * DAY);
  expect([(await club.memberships.get(id)).endReason, club.mailed()]).toEqual(["unpaid", []]);
  expect((await visit(payUrl)).words).toContain("This payment is no longer due");
});

test("a failed renewal's page and mail name the card and the end of access", async () => {
  const club = await createMemberWorld();
  const { id, cardId } = await club.signUp();
  club.mailed();
  club.simulator.cardOutcome = "declined";
  await club.goTo("2030-02-10T12:00Z");
  const { payUrl } = await club.memberships.get(id);
  expect(club.inbox.map(({ text }) => text)).toEqual([
    expect.stringMatching(/Could not be charged: Visa ending 4242\n.*February 11.*\nAccess ends: February 17, 2030/),
  ]);
  const { words } = await visit(payUrl);
  expect(words).toContain("We could not charge your card (Visa ending 4242) for this renewal.");
  expect(words).toContain("your access ends on February 17, 2030");
  await club.goTo("2030-02-18T12:00Z");
  const late = await visit(payUrl);
  expect(late.words).toContain("Your access ended on February 17, 2030");

  await club.finish(await late.send());
  expect((await club.memberships.get(id)).cardId).not.toBeOneOf([cardId, null]);
  expect((await visit(payUrl)).words).not.toMatch(/could not charge|access end|your order/i);
});
