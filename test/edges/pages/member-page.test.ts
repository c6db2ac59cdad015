import { expect, test } from "vitest";
import { rotateLinks } from "../../../src/core/engine/links.ts";
import { Database } from "../../../src/platform/database/database.ts";
import { systemRandom } from "../../../src/platform/random.ts";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { createMemberWorld, visit } from "./members.ts";

async function joined(input = {}, options = {}) {
  const club = await createMemberWorld(options);
  const { id, cardId } = await club.signUp(input);
  const home = await club.home();
  const read = () => club.memberships.get(id);
  return { club, id, cardId, home, read, address: `${home}/memberships/${id}` };
}

const linkIn = ({ text }) => /\S+\/pay\/member\/\w+/.exec(text)?.[0];

test("it shows the plan, the next charge, cards and payments, as text, and only the customer's own", async () => {
  const { club, home, id, cardId, read } = await joined({ description: "<i>Gold</i>", quantity: 3 });
  await club.customers.update("ada", { name: "<script>Ada" });
  const [payment] = (await club.get({ id: (await read()).period.orderId })).payments;
  await club.payments.refunds.create({ key: "r", paymentId: payment.id, amountMinor: 500 });
  await club.settle();
  const { words, page, headers } = await visit(home);
  for (const part of ["Seats3", "$27.00 a month", "$27.00 on February 10, 2030", "Visa ending 4242", "$5.00 refunded"])
    expect(words).toContain(part);
  expect(page).not.toMatch(/<i>|<script>Ada/);
  expect([headers.get("cache-control"), headers.get("referrer-policy")]).toEqual(["no-store", "no-referrer"]);

  const bobs = await club.home("bob");
  expect((await visit(bobs)).words).toContain("You have no membership, card or payment with Fern yet");
  const { fields } = await visit(`${home}/memberships/${id}/cancel`);
  const post = { method: "POST", body: new URLSearchParams(fields) };
  expect((await visit(`${bobs}/memberships/${id}/cancel`, post)).status).toBe(404);
  await visit(`${bobs}/cards/${cardId}/remove`, post);
  expect([(await read()).cancelAtPeriodEnd, (await club.customers.get("ada")).cards.length]).toEqual([false, 1]);
  for (const odd of [
    `${home}?payments=x&invoices=-1`,
    `${home}/memberships/%00/card`,
    `${home}0`,
    `${club.url}/pay/member`,
  ])
    expect((await visit(odd)).status).toBe(odd.includes("?") ? 200 : 404);
});

test("older payments are a page away", async () => {
  const club = await createMemberWorld();
  for (let number = 1; number <= 13; number++) {
    const { id } = await club.order({ customer: { id: "ada" }, description: `Thing ${number}.` });
    await club.payments.payments.record(id, { method: "bank_transfer", amountMinor: 10_000, reference: id });
  }
  const first = await visit(await club.home());
  const second = await visit(/href="([^"]*\?payments=\d+)"/.exec(first.page)[1]);
  expect([first.words.match(/Thing/g).length, second.words.match(/Thing \d+/g)]).toEqual([12, ["Thing 1"]]);
});

test("a link runs out, and then changes nothing", async () => {
  const { club, home, address, read } = await joined();
  const short = await club.customers.link("ada", { minutes: 5, returnUrl: "https://shop.example/me" });
  expect(short.expiresAt).toBe(new Date(club.clock.now() + 5 * MINUTE).toISOString());
  expect((await visit(short.url)).page).toContain('href="https://shop.example/me"');
  const form = await visit(`${address}/cancel`);
  await club.pass(5 * MINUTE);
  expect([(await visit(short.url)).status, (await visit(home)).status]).toEqual([410, 200]);
  await club.pass(HOUR);
  const refused = await form.send();
  expect([refused.status, (await read()).cancelAtPeriodEnd]).toEqual([410, false]);
  expect(refused.words).not.toMatch(/Basic|4242|Email me/);
  await expect(club.customers.link("ada", { minutes: 20_000 })).rejects.toThrow("minutes");
});

test("a mailed link that has run out mails another, once an hour, and none outlives a change of address", async () => {
  const { club } = await joined();
  const old = club.inbox.map(linkIn).find(Boolean);
  expect(club.inbox.filter(linkIn).map(({ subject }) => subject)).toEqual([expect.stringContaining("has started")]);
  await club.pass(7 * DAY);
  club.mailed();
  const expired = await visit(old);
  await Promise.all([expired.send(), expired.send()]);
  await club.settle();
  expect(club.inbox.map(({ to }) => to)).toEqual(["ada@example.com"]);
  const fresh = linkIn(club.inbox[0]);
  expect((await visit(fresh)).words).toContain("Basic");
  await club.customers.update("ada", { email: "new@example.com" });
  expect([(await visit(fresh)).status, (await visit(old)).status]).toEqual([404, 404]);
});

test("erasing and rotating end links", async () => {
  const { club, id, home } = await joined();
  const bobs = await club.home("bob");
  await club.memberships.cancel(id, { when: "now" });
  await club.settle();
  await club.customers.erase({ email: "ada@example.com" });
  expect([(await visit(home)).status, (await visit(bobs)).status]).toEqual([404, 200]);
  const db = new Database(club.database, { debug() {}, info() {}, warn() {}, error() {} });
  await rotateLinks(db, systemRandom, club.clock.now()).finally(() => db.close());
  expect((await visit(bobs)).status).toBe(404);
});

test("a double press does it once, and a stale form or another site does nothing", async () => {
  const { club, id, home, address, read } = await joined();
  const cancel = await visit(`${address}/cancel`);
  expect(cancel.words).toContain("It will end on February 10, 2030");
  for (const headers of [
    { "sec-fetch-site": "cross-site" },
    { "sec-fetch-site": "same-site" },
    { origin: "https://elsewhere.invalid" },
  ])
    expect((await cancel.send({}, headers)).status).toBe(403);
  expect((await cancel.send({ seen: "" })).status).toBe(409);
  expect((await read()).cancelAtPeriodEnd).toBe(false);

  expect((await Promise.all([cancel.send(), cancel.send()])).map(({ status }) => status)).toEqual([303, 303]);
  const resume = await visit(home);
  expect(resume.words).toContain("If you resume, it renews on February 10, 2030 at $9.00 a month");
  await club.memberships.changePrice(id, { amountMinor: 5000 });
  const refused = await resume.send();
  expect([refused.status, (await read()).cancelAtPeriodEnd]).toEqual([409, true]);
  expect(refused.words).toMatch(/nothing was done.*\$50.00 a month/);
  await refused.send();
  expect([(await cancel.send()).status, (await read()).cancelAtPeriodEnd]).toEqual([409, false]);
  expect(
    (await club.payments.actions.list({ subjectId: id })).data.map(({ actor, text }) => `${actor} ${text}`),
  ).toEqual(["the member resumed the membership", "the member cancelled the membership from the end of its period"]);
});

test("a member can't lift the shop's pause", async () => {
  const { club, id, home, address, read } = await joined();
  await club.memberships.pause(id);
  await (await visit(`${address}/cancel`)).send();
  await (await visit(home)).send();
  expect(await read()).toMatchObject({ status: "paused", cancelAtPeriodEnd: false });
});

test("a new card takes over though the tab is closed, pays what is due once, and the link is stored nowhere", async () => {
  const { club, id, cardId, read } = await joined();
  club.simulator.cardOutcome = "declined";
  await club.goTo("2030-02-10T12:00Z");
  club.simulator.cardOutcome = "succeeded";
  const home = await club.home();
  expect((await visit(home)).words).toMatch(/Payment overdue.*Visa ending 4242.*Pay \$9.00/);
  expect((await visit(`${home}/memberships/${id}/cancel`)).words).toContain("It will end now");
  const form = await visit(`${home}/memberships/${id}/card`);
  expect(form.words).toContain("The $9.00 that is due will be charged to it at once");
  const [one, other] = [await form.send(), await form.send()];
  expect(one.headers.get("location")).toBe(other.headers.get("location"));
  await club.finish(one);

  const { cards } = await club.customers.get("ada");
  expect(await read()).toMatchObject({ status: "active", cardId: cards[1].id });
  expect(cards[1].consent.text).toBe("I let Fern charge this card $9.00 a month for my membership, until I cancel.");
  expect(club.simulator.books().map(({ amountMinor }) => amountMinor)).toEqual([900, 900]);
  const orders = (await club.payments.orders.list({ customerId: "ada" })).data;
  expect(JSON.stringify([orders, await club.sql("select * from paidonce.customer_links")])).not.toContain(
    home.slice(-48),
  );
  const back = await visit(orders[0].returnUrl, { headers: { cookie: one.headers.get("set-cookie").split(";")[0] } });
  expect(back.headers.get("location")).toBe(home);

  await (await visit(`${home}/memberships/${id}/card`)).send({ card: cardId });
  expect((await read()).cardId).toBe(cardId);
  expect((await (await visit(`${home}/memberships/${id}/card`)).send({ card: "card_nobodys" })).status).toBe(400);
});

test("a card that is finished late does not undo a later choice", async () => {
  const { club, id, address, read } = await joined();
  const checkout = await (await visit(`${address}/card`)).send();
  await club.memberships.changeCard(id, { cardId: null });
  await club.finish(checkout);
  expect((await read()).cardId).toBeNull();
});

test("where a card is saved only with a payment, the member removes theirs and saves another at the renewal", async () => {
  const { club, home, address, cardId, read } = await joined({ currency: "ZAR" }, { providers: ["paystack"] });
  expect((await visit(`${address}/card`)).words).toContain("A new card can only be saved with a payment");
  const form = await visit(`${home}/cards/${cardId}/remove`);
  expect(form.words).toContain("This does not cancel your membership");
  await form.send();
  expect((await visit(home)).words).toContain("A link each time");
  await club.goTo("2030-02-10T12:00Z");
  await club.finish(await (await visit((await read()).payUrl)).send());
  expect((await visit(await club.home())).words).toMatch(/Active.*Paid withVisa ending/);
});

test("while a payment is on its way, the page does not ask for another", async () => {
  const club = await createMemberWorld();
  await club.finish(await (await visit((await club.create()).payUrl)).send({ dontSaveCard: "yes" }), "slow");
  const { words } = await visit(await club.home());
  expect(words).toContain("A payment of $9.00 is on its way");
  expect(words).not.toContain("Pay $9.00");
});

const change = (club, id: string, plan: object) =>
  club.memberships.change(id, { key: JSON.stringify(plan), when: "now", ...plan });
const unused = async (club) => (await club.openCases()).filter(({ kind }) => kind === "membership_unused");

test("credit that a cancellation would strand is shown first, and has a case until it is refunded", async () => {
  const { club, id, address, read } = await joined();
  const [payment] = (await club.get({ id: (await read()).period.orderId })).payments;
  await change(club, id, { amountMinor: 400 });
  const form = await visit(`${address}/cancel`);
  expect(form.words).toContain("Your credit of $5.00 can't be used once it has ended");
  await form.send();
  expect(await unused(club)).toEqual([]);
  await club.goTo("2030-02-11");
  expect(await unused(club)).toMatchObject([{ evidence: { unusedMinor: 500, paidBy: payment.orderId } }]);
  await club.payments.refunds.create({ key: "r", paymentId: payment.id, amountMinor: 500 });
  await club.settle();
  expect(await unused(club)).toEqual([]);
});

test("the page tells what is paid for from what comes next, and an upgrade that buys nothing has a case", async () => {
  const { club, id, home, read } = await joined();
  const first = (await read()).period.orderId;
  await change(club, id, { amountMinor: 2000, entitlement: "max", quantity: 5 });
  await club.settle();
  await change(club, id, { when: "period_end", quantity: 2 });
  expect((await visit(home)).words).toMatch(/Seats5.*Seats from the next period2.*Renews at\$40.00 a month/);
  await club.payments.orders.refund(first, { key: "first" });
  await club.settle();
  const [{ evidence }] = await unused(club);
  expect(evidence.unusedMinor).toBe(9100);
  await club.payments.orders.refund(evidence.paidBy, { key: "upgrade" });
  await club.settle();
  expect(await unused(club)).toEqual([]);
});

test("after its upgrade is refunded, the page names what the member still has", async () => {
  const { club, id, home } = await joined();
  await change(club, id, { amountMinor: 2000, entitlement: "max" });
  await club.settle();
  await club.payments.orders.refund((await club.payments.orders.list()).data[0].id, { key: "r" });
  await club.settle();
  expect((await visit(home)).words).toContain("Until the next period you havebasic");
});

test("credit is spent at the tax rate at which it was paid", async () => {
  const { club, id, read } = await joined({ amountMinor: 3000, taxPercent: "20" });
  await change(club, id, { amountMinor: 2000, taxPercent: "5" });
  await club.goTo("2030-02-11");
  const { lines } = await club.get({ id: (await read()).period.orderId });
  expect(lines.map(({ unitAmountMinor, taxPercent }) => [unitAmountMinor, taxPercent])).toEqual([
    [2000, "5"],
    [-1000, "20"],
  ]);
});

test("an overdue member is not promised pay links while the card stays, and hears that a pause ends access", async () => {
  const { club, id, read } = await joined();
  club.simulator.cardOutcome = "declined";
  await club.goTo("2030-02-11");
  const { words } = await visit((await read()).payUrl);
  expect(words).toContain("Your membership keeps its saved card (Visa ending 4242)");
  expect(words).not.toContain("Nothing will be charged by itself");
  await club.memberships.pause(id);
  await club.settle();
  expect(club.inbox.at(-1).text).toContain("Access ended: February 11, 2030");
  expect((await visit(await club.home())).words).toContain("Access endedFebruary 11, 2030");
});
