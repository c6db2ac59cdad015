import { expect } from "vitest";
import { DAY, HOUR } from "../../../src/platform/time.ts";
import type { PayOutOptions, Simulator } from "../../../src/providers/simulator-kit/simulator.ts";
import { createWorld, type World, type WorldOptions } from "../../support/world.ts";

export const THREE = ["stripe", "paystack", "razorpay"] as const;

export function createShop(provider: (typeof THREE)[number], options: Partial<WorldOptions> = {}) {
  return createWorld({ providers: [provider], reconcileDaily: false, ...options });
}

export async function reconcile({ payments }: Pick<World, "payments">) {
  const runs = await payments.reconcile();
  for (const run of runs) expect(run).toMatchObject({ status: "succeeded", payouts: { error: null } });
  return runs;
}

export async function payoutNamed({ payments }: Pick<World, "payments">, providerReference: string) {
  const { data } = await payments.payouts.list({ providerReference });
  expect(data).toHaveLength(1);
  return payments.payouts.get(data[0].id);
}

/** The provider pays out its balance, and the next day's reconciliation finds it. */
export async function payOut(world: World, options?: PayOutOptions) {
  world.clock.advance(HOUR);
  const reference = world.simulator.payOut(options);
  world.clock.advance(DAY);
  await reconcile(world);
  return payoutNamed(world, reference);
}

/** Debits less credits, for each of the ledger's accounts that holds anything. */
export async function balances({ sql }: Pick<World, "sql">, currency?: string): Promise<Record<string, number>> {
  const rows = await sql(
    `select account, sum(sum)::int as sum from paidonce.ledger,
       lateral (values (debit, amount_minor), (credit, -amount_minor)) sides(account, sum)
     where currency = coalesce($1, currency) group by 1 having sum(sum) <> 0`,
    [currency],
  );
  return Object.fromEntries(rows.map(({ account, sum }) => [account, sum]));
}

export const heldBy = (simulator: Simulator) => simulator.balance()[0]?.amountMinor ?? 0;

interface BankLine {
  at: number;
  amountMinor: number;
  text: string;
}

/** What the bank would show of a payout, by the provider's own books. */
export function creditsOf(simulator: Simulator, reference: string): BankLine[] {
  const { credits, arrivesAt } = simulator.payouts().find(({ id }) => id === reference);
  return credits.map(({ amountMinor, bankReference }) => ({ at: arrivesAt, amountMinor, text: bankReference }));
}

export function csvOf(lines: BankLine[]) {
  const rows = lines
    .toSorted((one, other) => one.at - other.at)
    .map(({ at, amountMinor, text }) => [
      new Date(at).toISOString().slice(0, 10),
      text,
      (amountMinor / 100).toFixed(2),
    ]);
  return ["Date,Description,Amount", ...rows].join("\n");
}

/** Imports a statement with these lines. Rent on its first and last days makes it span from `from` until now. */
export function importLines({ payments, clock }: World, from: number, lines: BankLine[], bank = "main") {
  const rent = [from, clock.now()].map((at) => ({ at, amountMinor: -99, text: "Rent" }));
  return payments.statements.import({ bank, file: csvOf([...rent, ...lines]) });
}
