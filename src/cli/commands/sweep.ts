import type { Command } from "commander";
import { offerNotices } from "../notices.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { counted, printResult } from "../output.ts";
import { withPayments } from "../payments.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .option("--all", "ask about every unfinished attempt now, not only those that are due")
    .addHelpText("after", "\n`serve` does this by itself. It is safe to run beside it, or from cron in its place.")
    .action((options: CommonOptions & { all?: boolean }) =>
      withPayments(options, async (payments) => {
        const result = await payments.sweep({ all: options.all, notices: false });
        await offerNotices(payments);
        printResult(options, result, [
          result.worked ? `Worked on ${counted(result.worked, "item")}.` : "Nothing was due.",
        ]);
      }),
    );
}
