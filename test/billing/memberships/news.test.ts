import { expect, test } from "vitest";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import { createMemberWorld, visit } from "../../edges/pages/members.ts";

type Club = Awaited<ReturnType<typeof createMemberWorld>>;

/** What the shop and the member have heard since this was last asked. */
async function news(club: Club) {
  await club.settle();
  return [...club.told(), ...club.mailed().filter((subject) => !subject.includes("receipt"))];
}

async function joined(input = {}, options = {}) {
  const club = await createMemberWorld(options);
  const membership = await club.signUp(input);
  await news(club);
  return { club, ...membership };
}

test.each([
  [14, "2030-01-17T12:00Z", "January 24"],
  [4, "2030-01-12T12:00Z", "January 14"],
])("a trial of %i days is welcomed, and its end is told once, at %s", async (trialDays, at, day) => {
  const club = await createMemberWorld();
  await club.create({ trialDays });
  expect(await news(club)).toEqual(["Your membership with Fern has started"]);
  await club.pass(Date.parse(at) - 1000 - club.clock.now());
  expect(await news(club)).toEqual([]);
  await club.pass(DAY, 6 * HOUR);
  expect(club.inbox[0].text).toContain(
    `Your free trial ends on ${day}, 2030. Your membership then costs $9.00 a month`,
  );
  expect(await news(club)).toEqual(["trial_ending", "Your trial with Fern ends soon"]);
  await club.pass((trialDays / 2 - 1) * DAY + HOUR);
  expect(await news(club)).toEqual(["payment_due", "Your first payment to Fern"]);
});

test("each yearly renewal is told 30 days ahead, and so is the card's expiry", async () => {
  const { club } = await joined({ interval: "year" });
  for (const year of [2030, 2031, 2032]) {
    await club.goTo(`${year}-12-11T11:59Z`);
    expect(await news(club)).toEqual([]);
    await club.goTo(`${year}-12-11T12:00Z`);
    expect(club.inbox[0].text).toContain(`renews on January 10, ${year + 1}, when $9.00 will be due`);
    expect(await news(club)).toEqual(["renewal_coming", "Your membership with Fern renews soon"]);
    await club.goTo(`${year + 1}-01-10T12:00Z`);
  }
  await club.goTo("2033-12-02T00:00Z");
  expect(club.inbox.at(-1).text).toContain("(Visa ending 4242) expires at the end of December 2033");
  expect(await news(club)).toEqual(["card_expiring", "Your card for Fern expires soon"]);
  await club.goTo("2033-12-12T00:00Z");
  expect(await news(club)).toEqual(["renewal_coming", "Your membership with Fern renews soon"]);
});

test("a monthly renewal is told ahead only when an introductory price ends", async () => {
  const { club } = await joined({ intro: { amountMinor: 100, periods: 2 } });
  await club.goTo("2030-02-09T12:00Z");
  await club.goTo("2030-02-10T12:00Z");
  expect(await news(club)).toEqual([]);
  await club.goTo("2030-03-03T12:00Z");
  expect(club.inbox[0].text).toContain("March 10, 2030, when $9.00 will be due");
  expect(await news(club)).toHaveLength(2);
  await club.goTo("2030-03-10T12:00Z");
  await club.goTo("2030-04-09T12:00Z");
  expect(await news(club)).toEqual([]);
});

test("a new price, a pause, a cancellation and the end are each told once, however often they are asked for", async () => {
  const { club, id } = await joined();
  const { memberships } = club;
  const twice = async (ask) => {
    await Promise.all([ask(), ask()]);
    return news(club);
  };
  expect(await twice(() => memberships.changePrice(id, { amountMinor: 1200 }))).toEqual([
    "price_changed",
    "Your membership with Fern has a new price",
  ]);
  expect(await twice(() => memberships.pause(id))).toEqual(["paused", "Your membership with Fern is paused"]);
  expect(await twice(() => memberships.resume(id))).toEqual(["resumed", "Your membership with Fern goes on"]);
  expect(await twice(() => memberships.cancel(id))).toEqual(["cancelled", "Your membership with Fern is cancelled"]);
  await club.goTo("2030-02-10T12:00Z");
  expect(await news(club)).toEqual(["ended", "Your membership with Fern has ended"]);
});

test("mail that has stopped being true while its server was down is withheld", async () => {
  const { club, id } = await joined({ interval: "year" });
  const { memberships } = club;
  club.post.isDown = true;
  await club.goTo("2030-12-12T00:00Z");
  await memberships.changePrice(id, { amountMinor: 1200 });
  await memberships.cancel(id);
  await memberships.resume(id);
  await memberships.cancel(id);
  await club.settle();
  club.post.isDown = false;
  await club.pass(2 * HOUR, HOUR);
  expect(club.inbox[0].text).toContain("will end on January 10, 2031");
  expect(club.mailed()).toEqual(["Your membership with Fern is cancelled"]);
  expect(club.told()).toEqual(["renewal_coming", "price_changed", "cancelled", "resumed", "cancelled"]);
});

test("a member who stops paying is told of the membership, and never of a basket", async () => {
  const { club, id } = await joined();
  club.simulator.cardOutcome = "declined_for_good";
  await club.goTo("2030-02-10T12:00Z");
  await club.finish(await (await visit((await club.memberships.get(id)).payUrl)).send(), "declined");
  await club.pass(32 * DAY, 4 * DAY);
  expect(club.mailed()).toEqual([
    "Your membership with Fern needs a payment",
    "Your membership with Fern has ended unpaid",
  ]);
});

test("money that comes after the end is told in a member's words", async () => {
  const club = await createMemberWorld({ providers: ["paystack"] });
  const { id, payUrl } = await club.create({ currency: "ZAR" });
  const checkout = await (await visit(payUrl)).send();
  await club.memberships.cancel(id, { when: "now" });
  await club.finish(checkout);
  await club.pass(2 * HOUR, HOUR);
  expect(club.mailed()).toEqual(["About your membership payment to Fern"]);
});

test("an address that was typed on a pay page gets the news, and no way into the member's page", async () => {
  const club = await createMemberWorld({ providers: ["paystack"] });
  await club.signUp({ currency: "ZAR", email: null }, { email: "typed@example.com" });
  const welcome = club.inbox.find(({ subject }) => subject.includes("has started"));
  expect(welcome.to).toBe("typed@example.com");
  expect(club.inbox.filter(({ text }) => text.includes("/pay/member"))).toEqual([]);
});

test("the shop can reword a message, write it or turn it off, and its text stays text", async () => {
  const messages = {
    membershipPaused: false,
    membershipResumed: ({ membership, usual }) => ({ ...usual, subject: `Back on ${membership.entitlement}` }),
    priceChanged: { subject: "{plan} is {price} from {date}" },
  };
  const { club, id } = await joined({ description: "<b>Gold</b>\r\nBcc: {date}" }, { email: { messages } });
  await club.memberships.pause(id);
  await club.memberships.resume(id);
  await club.memberships.changePrice(id, { amountMinor: 1200 });
  await club.settle();
  expect(club.inbox[1].html).not.toContain("<b>");
  expect(club.mailed()).toEqual(["Back on basic", "<b>Gold</b> Bcc: {date} is $12.00 a month from February 10, 2030"]);
  const wrong = { from: "a@shop.example", send() {}, messages: { trialEnding: { text: "{order}" } } };
  expect(() => club.open({ email: wrong })).toThrow("may only have these in braces: shop, plan");
});

test("a membership from before there was news is not welcomed again, and hears of what comes next", async () => {
  const { club, id } = await joined();
  await club.sql("update paidonce.memberships set told = null");
  await club.sql("delete from paidonce.notices where type = 'email.membershipStarted'");
  await club.memberships.cancel(id);
  expect(await news(club)).toEqual(["cancelled", "Your membership with Fern is cancelled"]);
});
