import type { Command } from "commander";
import type { Counts } from "../../backoffice/reconciliation/reconciliations.ts";
import type { Reconciliation } from "../../core/shapes/accounts.ts";
import { offerNotices } from "../notices.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { counted, printError, printNote, printResult, table } from "../output.ts";
import { withPayments } from "../payments.ts";
import { parseFrom, parseTo } from "../times.ts";

interface ReconcileOptions extends CommonOptions {
  from?: Date;
  to?: Date;
  account?: string;
  dryRun?: boolean;
}

const HELP = `
A plain date is a day in UTC. A time needs its zone. It exits with 1 if an account could not be compared.

Examples:
  paidonce reconcile --dry-run
  paidonce reconcile --from 2027-01-01 --to 2027-01-31 --account cards
  paidonce reconcile --from 2027-01-31T09:00+02:00`;

export function define(command: Command): void {
  withCommonOptions(command)
    .option("--from <when>", "a date or time (default: a little before the last good run)", parseFrom)
    .option("--to <when>", "a date, which is included, or a time (default: now)", parseTo)
    .option("--account <name>", "only this account")
    .option("--dry-run", "report the differences and repair nothing")
    .addHelpText("after", HELP)
    .action(reconcile);
}

async function reconcile(options: ReconcileOptions): Promise<void> {
  const { from, to, account, dryRun } = options;
  const runs = await withPayments(options, async (payments) => {
    const onProgress = (progress: { account: string; counts: Counts }): void =>
      printNote(`${progress.account}: so far ${describeCounts(progress.counts)}`);
    const finished = await payments.reconcile({ from, to, account, dryRun, onProgress });
    if (!dryRun) await offerNotices(payments);
    return finished;
  });
  printResult(options, runs, runs.length > 0 ? runs.flatMap(describeRun) : ["The config has no accounts."]);
  for (const run of runs.filter(({ status }) => status === "failed")) {
    printError(`"${run.account}" was not fully compared (${run.error}). Run this again when the provider answers.`);
    process.exitCode = 1;
  }
  for (const { account, payouts } of runs)
    if (payouts?.error) printError(`The payouts of "${account}" were not all read (${payouts.error}).`);
}

function describeCounts({ matched, repaired, needsRepair, mismatched, notOurs }: Counts): string {
  const repairs = needsRepair > 0 ? `${needsRepair} to repair` : `${repaired} repaired`;
  return `${matched} matched, ${repairs}, ${mismatched} mismatched, ${notOurs} not ours`;
}

function describeRun({ account, from, to, dryRun, counts, findings, payouts }: Reconciliation): string[] {
  const rows = findings.map(({ verdict, kind, reference, orderId }) => ["", verdict, kind, reference, orderId ?? ""]);
  const unlisted = counts.repaired + counts.needsRepair + counts.mismatched - findings.length;
  return [
    `${account}, ${from} to ${to}${dryRun ? " (dry run)" : ""}: ${describeCounts(counts)}`,
    ...table(rows),
    ...(unlisted > 0 ? [`  and ${unlisted} more`] : []),
    ...(counts.mismatched > 0 && !dryRun ? ["  Each mismatch has a case: see `paidonce cases`."] : []),
    ...(payouts ? [`  ${counted(payouts.read, "payout")} read, ${payouts.added} new`] : []),
  ];
}
