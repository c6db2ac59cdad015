import type { Command } from "commander";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { printResult } from "../output.ts";
import { withPayments } from "../payments.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .option("--force", "resume although an account has not been reconciled since the pause")
    .action(async (options: CommonOptions & { force?: boolean }) => {
      await withPayments(options, (payments) => payments.resume({ force: options.force }));
      printResult(options, { paused: false }, [
        "Not paused. Whatever was held goes out with `serve` or the next sweep.",
      ]);
    });
}
