// Loaded now, since reading files in mid-run would take steps that no seed decides.
import "../../src/backoffice/statement-files/read.ts";
import { formatAmount } from "../../src/platform/money/amounts.ts";
import { DAY, isoTime } from "../../src/platform/time.ts";
import { bankLinesOf, HABITS, payoutsAddUp } from "../judge/payouts.ts";
import type { World } from "../stage/world.ts";
import { call } from "./call.ts";
import type { Flow } from "./flow.ts";
import type { Story } from "./story.ts";

/** A bank sends a payout back within days, if at all. */
const MAY_FAIL_MS = 14 * DAY;

/** Staff import what the bank in this currency has booked since `from`. */
async function importStatement(world: World, currency: string, from: number): Promise<void> {
  const { accounts, journal, scheduler } = world;
  const booked = accounts.flatMap(({ simulator }) => bankLinesOf(simulator.payouts(), journal));
  const lines = [
    ...booked.filter((line) => line.currency === currency && line.at >= from - (from % DAY)),
    ...[from, scheduler.now].map((at) => ({ at, amountMinor: -1, text: "Bank charge" })),
  ].sort((one, other) => one.at - other.at);
  const rows = lines.map(({ at, text, amountMinor }) => [
    isoTime(at).slice(0, 10),
    text,
    formatAmount(amountMinor, currency),
  ]);
  const file = ["Date,Description,Amount", ...rows].join("\n");
  world.history.count("statement imported");
  await call(world, "", `import the ${currency} statement`, ({ statements }) =>
    statements.import({ bank: currency.toLowerCase(), file, decimalMark: "." }),
  );
}

async function payOut(story: Story): Promise<void> {
  const { world, dice, account, name: key } = story;
  const { simulator } = account;
  const { lists, showsFailure, quotesReference } = HABITS[simulator.provider] ?? {};
  if (lists === "all" && dice.chance(0.3)) {
    const kind = dice.pick(["fee", "tax", "reserve", "adjustment"] as const);
    simulator.adjustBalance({ kind, amountMinor: -dice.between(1, 50) * 10 });
  }
  // Where refunds are not listed, nobody can say how much of a gap is theirs.
  const mayBeShort = lists === "all" && simulator.balance().some(({ amountMinor }) => amountMinor > 0);
  const shortMinor = mayBeShort && dice.chance(0.15) ? dice.between(1, 99) : 0;
  const reference = simulator.payOut({ shortMinor });
  const madeAt = world.scheduler.now;
  world.history.note(key, `${account.name} pays out: ${reference ?? "nothing"}`);
  if (!reference) return;
  world.history.count(shortMinor ? "short payout" : "payout");
  const fails = showsFailure && dice.chance(0.2);
  // With no reference in its text, only a person could tell a failed payout's credit from its replacement's.
  if (dice.chance(fails ? 0.5 : 0.05) || (fails && !quotesReference)) world.journal.neverBanked.add(reference);
  await story.wait(1, 6);
  if (!fails || world.scheduler.now - madeAt > MAY_FAIL_MS) return;
  world.history.fault("payout fails", key, reference);
  simulator.failPayout(reference);
}

/** A provider pays out all that it holds, other stories' money too. Staff reconcile, and import statements that overlap. */
export const payouts: Flow = {
  name: "payouts",
  weight: 1,
  fits: ({ simulator }) => simulator.provider in HABITS,
  open({ accounts, journal }) {
    for (const { simulator } of accounts) journal.banks.add(simulator.currency);
  },
  async play(story) {
    const { world, dice, account, name: key } = story;
    await story.wait(0, 10);
    await story.buy();
    await story.wait(0, 2);
    await payOut(story);
    if (dice.chance(0.5))
      await story.call({ key }, "reconcile", ({ reconcile }) => reconcile({ account: account.name }));
    await story.wait(0, 3);
    await importStatement(world, account.simulator.currency, world.scheduler.now - dice.between(0, 10) * DAY);
  },
  async close(world) {
    const { journal, scheduler } = world;
    journal.bankedTo = scheduler.now;
    for (const currency of journal.banks) await importStatement(world, currency, scheduler.now - 400 * DAY);
  },
  judge: payoutsAddUp,
};
