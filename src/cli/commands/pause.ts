import type { Command } from "commander";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { printResult } from "../output.ts";
import { withPayments } from "../payments.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .addHelpText("after", "\nAfter restoring a backup, run this before anything else uses the database.")
    .action(async (options: CommonOptions) => {
      await withPayments(options, (payments) => payments.pause());
      printResult(options, { paused: true }, [
        "Paused. Webhooks are still taken, but no refund, charge, capture or notice goes out.",
        "Next, run `paidonce reconcile` and then `paidonce resume`.",
      ]);
    });
}
