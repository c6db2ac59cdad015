import { DAY, HOUR, MINUTE, SECOND } from "../src/platform/time.ts";
import { moveRefunds, workCases } from "./flows/back-office.ts";
import { readPage } from "./flows/buyer.ts";
import { FLOWS } from "./flows/list.ts";
import { backUp } from "./flows/restore.ts";
import { Story } from "./flows/story.ts";
import { type Finding, gather } from "./judge/evidence.ts";
import { judge } from "./judge/judge.ts";
import { deployChanges } from "./stage/deploys.ts";
import type { Line } from "./stage/history.ts";
import type { Server } from "./stage/server.ts";
import type { Trouble } from "./stage/troubles.ts";
import { CALM, drawStorm } from "./stage/weather.ts";
import { World } from "./stage/world.ts";

export const STORIES_A_SEED = 400;

/** Buyers arrive over the first few ticks, so that workers find their work in batches. */
const ARRIVAL_TICKS = 5;
const RUSH = { ticks: 9, gapsMs: [2 * SECOND, 10 * SECOND, 30 * SECOND, MINUTE, 3 * MINUTE, 10 * MINUTE] };
const AFTERMATH = { ticks: 10, gapsMs: [MINUTE, 10 * MINUTE, HOUR, 3 * HOUR, 8 * HOUR, DAY] };
/** Long enough for stores to renew, and for grace to run out, while the faults last. */
const SEASON = { ticks: 16, gapsMs: [HOUR, DAY, 3 * DAY, 6 * DAY, 12 * DAY] };
const DOWNTIMES_MS = [2.5 * HOUR, 2 * DAY, 7 * DAY];
/** Outlasts a stall, every back-off, a late settlement, a reservation and the longest watch on a checkout. */
const RUN_ON_MS = [2 * HOUR, DAY, 2 * DAY, 8 * DAY, 40 * DAY, 100 * DAY, 2 * HOUR, DAY];

/** All that decides a run. */
export interface Plan {
  seed: number;
  stories?: number | undefined;
  /** The default is all, with those that need stores in a quarter of the seeds. */
  flows?: string[] | undefined;
  /** By default the seed draws them. */
  troubles?: Trouble[] | undefined;
}

export interface Outcome {
  seed: number;
  /** Of every statement, request and act, in order, and of the records at the end. */
  hash: string;
  /** Orders by flow, and payments by provider. */
  orders: Record<string, number>;
  payments: Record<string, number>;
  faults: Record<string, number>;
  cases: Record<string, number>;
  findings: Finding[];
  history: Line[];
}

function tellStories(world: World, { stories = STORIES_A_SEED, flows }: Plan): void {
  const { dice } = world;
  const casts = FLOWS.map((flow) => ({
    ...flow,
    accounts: world.accounts.filter((account) => flow.fits?.(account) ?? true),
  }));
  const playable = casts.filter(
    ({ name, accounts, needsStores }) =>
      accounts.length > 0 && (flows?.includes(name) ?? (!needsStores || world.stores.length > 0)),
  );
  for (let number = 1; number <= stories && playable.length > 0; number++) {
    const { name, accounts, play } = dice.weighted(playable);
    const story = new Story(world, dice.pick(accounts), `${name}-${number}`);
    world.spawn(() => story.wait(1, ARRIVAL_TICKS).then(() => play(story)));
  }
}

/** Far more than the longest story takes. */
const IDLE_TICKS_MAX = 300;

async function untilIdle(world: World, gapMs: number): Promise<void> {
  for (let ticks = 0; world.busy > 0; ticks++) {
    if (ticks === IDLE_TICKS_MAX) {
      // Whoever is stuck is trying again, so the latest line is probably theirs.
      const latest = world.history.lines.at(-1);
      return world.history.surprise(latest?.about || null, `${world.busy} people are still waiting: ${latest?.text}`);
    }
    await world.tick(gapMs);
  }
}

/** A release that was rolled back before its workers ever ran holds its settings until the shop's next order. */
async function orderOnceMore(world: World): Promise<void> {
  await new Story(world, world.dice.pick(world.accounts), "checkout-0").order();
}

async function plot(world: World, plan: Plan): Promise<void> {
  const { dice, history } = world;
  const chosen = FLOWS.filter(({ name }) => plan.flows?.includes(name) ?? true);
  for (const flow of chosen) flow.open?.(world);
  for (let processes = dice.between(2, 3); processes > 0; processes--) world.startProcess();
  await world.tick(SECOND);

  world.weather = drawStorm(dice, plan.stories ?? STORIES_A_SEED);
  history.note(null, `the faults begin: ${JSON.stringify(world.weather)}`);
  tellStories(world, plan);
  world.spawn(() => deployChanges(world, plan.seed));
  const gapsMs = [RUSH, AFTERMATH, ...(world.stores.length > 0 ? [SEASON] : [])].flatMap(({ ticks, gapsMs }) =>
    Array.from({ length: ticks }, () => dice.pick(gapsMs)),
  );
  const downAt = dice.chance(0.35) ? dice.between(2, gapsMs.length - 2) : null;
  const backUpAt = world.troubles.includes("restore") ? dice.between(2, 11) : NaN;
  const restoreAt = backUpAt + dice.between(1, 6);
  let restore: (() => Promise<void>) | undefined;
  for (const [tick, gapMs] of gapsMs.entries()) {
    await world.tick(gapMs);
    if (tick === backUpAt) restore = await backUp(world);
    if (tick === restoreAt) await restore?.();
    if (tick % 4 === 3) moveRefunds(world, true);
    if (tick % 5 === 3) world.spawn(() => workCases(world));
    if (tick !== downAt) continue;
    const downMs = dice.pick(DOWNTIMES_MS);
    world.goDown(downMs);
    // Buyers who are on a provider's page go on paying meanwhile.
    await world.tick(MINUTE);
    await world.tick(downMs + HOUR);
  }

  world.weather = CALM;
  // Memberships renew to the last moment, and a fee that the provider has yet to show is not one that we lost.
  for (const { simulator } of world.accounts) simulator.faults.feeDelayMs = 0;
  history.note(null, "the faults stop");
  await untilIdle(world, 20 * MINUTE);
  for (const [tick, gapMs] of RUN_ON_MS.entries()) {
    await world.tick(gapMs);
    if (tick === 0 && world.troubles.includes("deploys")) world.spawn(() => orderOnceMore(world));
    if (tick === 1) world.spawn(() => workCases(world));
    if (tick === 2) world.journal.settledAt = world.scheduler.now;
    if (tick <= 3) moveRefunds(world, false);
    if (tick === 4) for (const { close } of chosen) if (close) world.spawn(() => close(world));
  }
  for (const purchase of world.journal.watched) world.spawn(() => readPage(world, purchase));
  await world.tick(SECOND);
  await untilIdle(world, SECOND);
  await world.tick(0);
  // The last round of work may have to wait its turns under a rate limit.
  await world.scheduler.clock().sleep(30 * SECOND);
}

function tally(names: string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const name of names) counts[name] = (counts[name] ?? 0) + 1;
  return counts;
}

/** Plays one seed on an emptied database, and judges it. */
export async function simulate(server: Server, plan: Plan): Promise<Outcome> {
  const { seed } = plan;
  await server.empty();
  const world = new World(server, seed, plan.troubles);
  const storesNamed = FLOWS.some(({ name, needsStores }) => needsStores && plan.flows?.includes(name));
  if (plan.flows ? storesNamed : world.dice.chance(0.25)) world.openStores();
  const { history, journal, scheduler } = world;
  await scheduler.play(() => plot(world, plan)).catch((error) => history.surprise(null, error.stack));
  await server.rollBack();

  const evidence = await gather({
    sql: (text) => server.query(text),
    now: scheduler.now - MINUTE,
    journal,
    sellers: world.sellers,
    providers: world.accounts.map(({ name, simulator, can }) => ({
      name,
      simulator,
      guarantees: can.reservations?.when === "always",
    })),
  });
  const { orderRows, payments, refunds, ledger, cases, shipments } = evidence;
  history.trace(JSON.stringify([orderRows, payments, refunds, ledger, cases, shipments]));
  const surprises = history.surprises.map(({ about, text }) => ({ rule: "unexpected error", key: about, text }));
  const unnumbered = (name: string): string =>
    name.replace(/-[\d.]+$| .*/, "").replace(/^membership .*/, "memberships");
  return {
    seed,
    hash: history.hash(),
    orders: tally(
      orderRows.map(({ key, kind, transaction_id }) =>
        transaction_id ? "stores" : kind === "imported" ? "switching" : unnumbered(key),
      ),
    ),
    payments: tally(payments.map(({ account, source }) => unnumbered(account ?? source))),
    faults: history.faults,
    cases: tally(cases.map(({ kind }) => kind)),
    // A run that broke off leaves much undone, so its cause comes first.
    findings: [
      ...surprises,
      ...judge(
        evidence,
        FLOWS.flatMap((flow) => flow.judge ?? []),
      ),
    ],
    history: history.lines,
  };
}
