import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { testClock } from "../../../src/kit/testing/clock.ts";
import { seededRandom } from "../../../src/kit/testing/random.ts";
import { DAY, HOUR, MINUTE } from "../../../src/platform/time.ts";
import { PROVIDERS } from "../../../src/providers/list.ts";
import type { Simulator } from "../../../src/providers/simulator-kit/simulator.ts";
import { createDatabase } from "../../support/database.ts";
import { adapterFor } from "../../support/world.ts";
import { type Fate, mortalEngine } from "./mortal.ts";

const SIZE = Number(process.env.SOAK_MEMBERSHIPS ?? 15);
// The suite's short run needs thicker faults, to be sure of meeting each kind.
const [MONTHS, LOST_REPLY_CHANCE] = process.env.SOAK_MEMBERSHIPS ? [24, 0.05] : [9, 0.2];
const GRACE_MS = 7 * DAY;
const START = Date.UTC(2027, 0, 1);
const KILL_CHANCE = Math.min(0.3 / SIZE, 0.005) + 0.0007;

// The last has no idempotency keys, so a charge of unknown outcome there needs a person.
const ACCOUNTS = ["stripe", "paystack", "razorpay"] as const;

interface Member {
  id: string;
  account: (typeof ACCOUNTS)[number];
  /** Each member's own, so that the provider's books alone tell who paid. */
  priceMinor: number;
  /** The day of January on which they join, at noon. */
  day: number;
}

/** Worked out with no code of the engine's. */
function periodStart({ day }: Member, month: number) {
  return Date.UTC(2027, month, Math.min(day, new Date(Date.UTC(2027, month + 1, 0)).getUTCDate()), 12);
}

function monthAt(member: Member, at: number) {
  let month = -1;
  while (periodStart(member, month + 1) <= at) month++;
  return month;
}

async function openShop() {
  const random = seededRandom(SIZE);
  const draw = () => Number.parseInt(random(8), 16) / 2 ** 32;
  const clock = testClock({ start: START });
  const database = await createDatabase();
  const counts = {
    kills: 0,
    declines: 0,
    lostReplies: 0,
    paidByLink: 0,
    refunds: 0,
    writtenOff: 0,
    upgrades: 0,
    accessChecks: 0,
  };
  const weather = { stormy: true };
  const befalls = (what: keyof typeof counts, chance: number) =>
    weather.stormy && draw() < chance && ++counts[what] > 0;
  const heard = new Map<string, Record<string, never>>();
  const asked: Record<string, never>[] = [];
  const hear = (notice) => {
    if (!heard.has(notice.id) && notice.type === "membership.payment_due") asked.push(notice);
    heard.set(notice.id, notice.order ? null : notice);
  };

  const simulators: Record<string, Simulator> = {};
  const accounts = {};
  for (const [index, name] of ACCOUNTS.entries()) {
    // Nothing listens at these addresses: each request is handed over in this process.
    const simulator = (await PROVIDERS[name].simulator())({
      clock,
      random,
      url: `http://127.0.0.1:${11 + index}`,
      async network({ url, ...request }) {
        const response = await engines[0].fetch(new Request(url, request));
        return { status: response.status, headers: {}, body: await response.text() };
      },
    });
    simulator.webhookUrl = `http://127.0.0.1:10/webhooks/${name}`;
    simulator.faults.webhook = () => ({ copies: draw() < 0.2 ? 1 : 0, delayMs: 0 });
    simulator.faults.api = ({ kind }) =>
      kind === "money" && befalls("lostReplies", LOST_REPLY_CHANCE) ? "lost_reply" : undefined;
    simulator.cardOutcome = () =>
      befalls("declines", 0.1)
        ? ((["declined_for_good", "needs_buyer"][Math.floor(draw() * 8)] as never) ?? "declined")
        : "succeeded";
    simulators[name] = simulator;
    accounts[name] = await adapterFor(simulator);
  }
  const quiet = () => {};
  const options = {
    database,
    publicUrl: "http://127.0.0.1:10",
    accounts,
    clock,
    reconcileDaily: false,
    invoices: { seller: { name: "The club", address: "1 Mill Lane" } },
    logger: { debug: quiet, info: quiet, warn: quiet, error: quiet },
    on: { "access.started": hear, "access.ended": hear, "membership.payment_due": hear },
    network: (request) =>
      Object.values(simulators)
        .find(({ url }) => request.url.startsWith(url))
        .handle(request),
  };
  const fate = (): Fate => (befalls("kills", KILL_CHANCE) ? (draw() < 0.5 ? "before" : "after") : undefined);
  const engines = [];
  for (let count = 0; count < 3; count++) engines.push(await mortalEngine(options, fate));
  const frontDesk = await mortalEngine(options, () => undefined);
  const pool = new pg.Pool({ connectionString: database, max: 1 });
  onTestFinished(
    async () => void (await Promise.all([pool.end(), ...[frontDesk, ...engines].map(({ stop }) => stop())])),
  );

  /** The three schedulers race for what is due, and any that dies is started again. */
  async function work() {
    for (const { webhooks } of Object.values(simulators)) await webhooks.deliverDue();
    await Promise.all(
      engines.map(async (engine, index) => {
        await engine
          .runOnce({ budgetMs: HOUR })
          .catch((error) => expect(engine.isDead() || error.code).toBeOneOf([true, "database_unavailable"]));
        if (!engine.isDead()) return;
        await engine.stop();
        engines[index] = await mortalEngine(options, fate);
      }),
    );
  }

  const dueIn = (table: string) => `(select min(due_at) from paidonce.${table} where due_at is not null)`;
  const QUEUES = ["memberships", "operations", "notices", "access", "orders"];
  async function nextDueAt(): Promise<number> {
    const { rows } = await pool.query(`select least(${QUEUES.map(dueIn).join(", ")}) as at`);
    return rows[0].at?.getTime() ?? Infinity;
  }
  return { clock, draw, counts, weather, heard, asked, simulators, frontDesk, engines, work, nextDueAt };
}

it(`bills ${SIZE} memberships at most once a period for ${MONTHS} months, through kills, declines and lost replies`, {
  timeout: Math.max(SIZE, 60) * 10_000,
}, async () => {
  const { clock, draw, counts, weather, heard, asked, simulators, frontDesk, engines, work, nextDueAt } =
    await openShop();
  const members = Array.from({ length: SIZE }, (_, index): Member => {
    const account = ACCOUNTS[index % ACCOUNTS.length];
    return { id: `member-${index}`, account, priceMinor: 20_000 + index, day: 31 - (Math.floor(index / 5) % 31) };
  });
  for (const member of members) {
    const { id, account, priceMinor: amountMinor } = member;
    const terms = {
      amountMinor,
      currency: simulators[account].currency,
      interval: "month",
      entitlement: "pro",
      taxPercent: "15",
    } as const;
    const startsAt = new Date(periodStart(member, 0));
    await frontDesk.memberships.create({ key: id, customerId: id, email: `${id}@example.com`, startsAt, ...terms });
  }
  const memberWith = new Map(members.map((member) => [member.id, member]));
  const books = () => Object.values(simulators).flatMap((simulator) => simulator.books());

  /** Most members pay when asked, saving a card. Some do it in the grace, some after it, and a few never. */
  let errands: { at: number; order: { id: string; customer: { id: string } } }[] = [];
  async function membersAndStaffAct() {
    for (const { order, membership } of asked.splice(0) as never as { order; membership }[]) {
      if (membership.period.number === 1) errands.push({ at: 0, order });
      else if (draw() < (membership.nextTryAt ? 0.2 : 0.95))
        errands.push({ at: clock.now() + draw() * 10 * DAY, order });
    }
    const due = errands.filter(({ at }) => at <= clock.now());
    errands = errands.filter((errand) => !due.includes(errand));
    for (const { order } of due) {
      const { account } = memberWith.get(order.customer.id);
      const attempt = await frontDesk.attempts.create(order.id, { account, saveCard: true }).catch((error) => {
        expect(["order_not_payable", "payment_processing"]).toContain(error.code);
      });
      if (!attempt || !simulators[account].pay(attempt.id)) continue;
      counts.paidByLink++;
      const { payments } = await frontDesk.orders.refresh(order.id);
      if (draw() > 0.05 || payments.length === 0) continue;
      await frontDesk.refunds.create({ key: order.id, paymentId: payments[0].id });
      counts.refunds++;
    }
    for (const { id, evidence } of (await frontDesk.cases.list({ status: "open", kind: "operation_unknown" })).data) {
      const taken = books().some(({ attemptId }) => attemptId === evidence.operationId);
      await frontDesk.cases.resolve(
        id,
        { remedy: taken ? "recheck" : "record_failed", note: "By the dashboard." },
        { actor: "staff" },
      );
      if (!taken) counts.writtenOff++;
    }
  }

  /** A few days into some months, a member takes a second seat for the rest of it, asking on two engines at once. */
  const upgrades: { member: Member; id: string; dueMinor: number; settled: boolean }[] = [];
  const upgraded = new Set<string>();
  async function membersAddSeats() {
    const now = clock.now();
    for (const [index, member] of members.entries()) {
      const month = monthAt(member, now);
      const [from, to] = [periodStart(member, month), periodStart(member, month + 1)];
      const key = `${member.id} ${month}`;
      if ((index + month) % 6 !== 0 || now < from + 8 * DAY || now > from + 16 * DAY || upgraded.has(key)) continue;
      upgraded.add(key);
      const [{ id, status }] = (await frontDesk.memberships.list({ customerId: member.id })).data;
      if (status !== "active" || !weather.stormy) continue;
      const change = { when: "now", quantity: 2 } as const;
      const { quote, effectiveAt } = await frontDesk.memberships.preview(id, change);
      const left = (minor: number) => Math.round((minor * (to - Date.parse(effectiveAt))) / (to - from));
      const ask = (engine) => engine.memberships.change(id, { ...change, key, quote });
      await Promise.all([ask(engines[1]).catch(() => {}), ask(frontDesk)]);
      upgrades.push({ member, id, dueMinor: left(2 * member.priceMinor) - left(member.priceMinor), settled: false });
    }
    for (const upgrade of upgrades.filter(({ settled }) => !settled)) {
      const { id, dueMinor } = upgrade;
      const back = { key: `back ${upgrades.indexOf(upgrade)}`, when: "period_end", quantity: 1 } as const;
      const membership = await frontDesk.memberships
        .change(id, back)
        .catch(({ code }) => void expect(code).toBe("payment_processing"));
      if (!membership) continue;
      upgrade.settled = true;
      const [{ attempts }] = (await frontDesk.orders.list({ reference: id, limit: 1 })).data;
      const taken = books().filter(({ attemptId }) => attempts.some((attempt) => attempt.id === attemptId));
      expect(taken.map(({ amountMinor }) => amountMinor)).toEqual(membership.period.quantity === 2 ? [dueMinor] : []);
      counts.upgrades += taken.length;
    }
  }

  async function liveUntil(end: number) {
    while (clock.now() < end) {
      const dueAt = Math.min(Math.max(await nextDueAt(), clock.now()), clock.now() + 5 * DAY);
      // Whole hours, so that work comes in batches for the schedulers to race over.
      clock.advance(Math.max(Math.min(Math.floor(dueAt / HOUR + 1) * HOUR, end) - clock.now(), MINUTE));
      await work();
      await membersAndStaffAct();
      await membersAddSeats();
    }
  }

  /** Gives the number of members with access. */
  async function judge() {
    const chargesOf = Map.groupBy(books(), ({ amountMinor }) => amountMinor);
    const newsOf = Map.groupBy([...heard.values()].filter(Boolean), ({ customerId }) => customerId as string);
    let withAccess = 0;
    for (const member of members) {
      const charges = chargesOf.get(member.priceMinor) ?? [];
      const months = charges.map(({ paidAt }) => monthAt(member, paidAt));
      expect(months, `${member.id} is charged at most once a period`).toEqual([...new Set(months)]);

      const month = monthAt(member, clock.now());
      const isKept = (which: number) => charges[months.indexOf(which)]?.refunds.length === 0;
      const graceLeftMs = periodStart(member, month) + GRACE_MS - clock.now();
      const inGrace = !months.includes(month) && isKept(month - 1) && graceLeftMs > 0;
      const [{ active = false, until = null } = {}] = (await frontDesk.customers.get(member.id)).entitlements;
      expect(active, `${member.id}'s access in month ${month}`).toBe(isKept(month) || inGrace);
      if (isKept(month)) expect(Date.parse(until)).toBe(periodStart(member, month + 1));

      const news = (newsOf.get(member.id) ?? []).map(({ type, sequence }) => `${sequence} ${type}`);
      expect(news).toEqual(news.map((_, index) => `${index + 1} access.${index % 2 ? "ended" : "started"}`));
      expect(news.length % 2 === 1, `the shop's last news of ${member.id}`).toBe(active);
      // Access never flaps: each end is explained by a refund, or by a period that was not paid within its grace.
      const lapses = charges.filter(({ refunds }, index) => {
        const paidNextAt = charges[index + 1]?.paidAt ?? clock.now();
        return refunds.length > 0 || paidNextAt > periodStart(member, months[index] + 1) + GRACE_MS;
      });
      expect(Math.floor(news.length / 2), `${member.id}'s ends of access`).toBeLessThanOrEqual(lapses.length);
      counts.accessChecks++;
      if (active) withAccess++;
    }
    return withAccess;
  }

  for (let month = 3; month <= MONTHS; month += 3) {
    weather.stormy = true;
    await liveUntil(Date.UTC(2027, month, 1, 2));
    // Before judging, what the last kills left is finished, and no member or period has anything new to add.
    weather.stormy = false;
    for (let round = 0; round < 3; round++) {
      clock.advance(HOUR);
      await work();
    }
    const withAccess = await judge();
    if (process.env.SOAK_MEMBERSHIPS)
      console.log(JSON.stringify({ month, charges: books().length, withAccess, ...counts }));
  }
  expect((await frontDesk.audit()).violations).toEqual([]);
  expect(
    (await frontDesk.cases.list({ status: "open" })).data.filter(({ kind }) => kind !== "webhooks_missing"),
  ).toEqual([]);
  const sum = (rows, amountOf) => rows.reduce((total, row) => total + amountOf(row), 0);
  const { tax } = await frontDesk.reports.payments({ from: "2027-01-01", to: "2030-01-01" });
  expect([sum(tax, (row) => row.invoices), sum(tax, (row) => row.invoicedTaxMinor)]).toEqual([
    books().length,
    sum(books(), ({ amountMinor }) => Math.round((amountMinor * 15) / 115)),
  ]);
  expect(books().length).toBeGreaterThan(SIZE * MONTHS * 0.8);
  expect(
    Math.min(counts.kills, counts.declines, counts.lostReplies, counts.paidByLink, counts.upgrades),
  ).toBeGreaterThan(0);
});
