import { cardRules } from "./cards.ts";
import { checkoutRules } from "./checkouts.ts";
import { errorRules } from "./errors.ts";
import { listRules } from "./lists.ts";
import { payoutRules } from "./payouts.ts";
import { refundRules } from "./refunds.ts";
import { reservationRules } from "./reservations.ts";
import { type ConformanceSubject, Rig } from "./rig.ts";
import { webhookRules } from "./webhooks.ts";

export type { ConformanceSubject };

/** One check. `run` rejects with an assertion error if the adapter breaks the rule that `name` states. */
export interface ConformanceCheck {
  name: string;
  run(): Promise<void>;
}

const RULES = [
  checkoutRules,
  errorRules,
  webhookRules,
  refundRules,
  listRules,
  cardRules,
  reservationRules,
  payoutRules,
].flat();

/**
 * The checks that every adapter must pass, chosen by what it declares. Each runs against a fresh simulator on a
 * moved clock, with no database and no socket, under any test runner.
 * @example
 * for (const { name, run } of conformanceChecks({ adapter: acme, simulator: acmeSimulator })) test(name, run);
 */
export function conformanceChecks(subject: ConformanceSubject): ConformanceCheck[] {
  const { adapter } = new Rig(subject);
  return RULES.filter(({ applies }) => !applies || applies(adapter)).map(({ name, run }) => ({
    name,
    run: async () => run(new Rig(subject)),
  }));
}
