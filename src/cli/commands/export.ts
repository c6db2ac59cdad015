import { type Command, Option } from "commander";
import type { z } from "zod";
import { FORMATS } from "../../backoffice/books/account-names.ts";
import type { exportQuery } from "../../backoffice/books/export.ts";
import { configOption } from "../options.ts";
import { printStream } from "../output.ts";
import { withPayments } from "../payments.ts";
import { parseDateOrTime } from "../times.ts";

const HELP = `
Examples:
  paidonce export --from 2027-01-01 --to 2027-01-31 --format hledger > january.journal
  paidonce export --from 2027-01-01 --to 2027-01-31 --format xero --currency ZAR > january.csv`;

export function define(command: Command): void {
  command
    .addOption(configOption())
    .requiredOption("--from <when>", "a date or time", parseDateOrTime)
    .requiredOption("--to <when>", "a date, which is included, or a time", parseDateOrTime)
    .addOption(new Option("--format <program>", "who will read it").choices(FORMATS).makeOptionMandatory())
    .option("--time-zone <zone>", "where days begin and end (default: console.timeZone)")
    .option("--currency <code>", "only this currency")
    .addOption(
      new Option("--mode <mode>", "default: live, unless every account is for tests").choices(["live", "test"]),
    )
    .option("--indicative", "export the app stores' prices in place of real money")
    .option("--no-opening", "hledger, beancount: leave out opening balances, to follow an earlier file")
    .addOption(new Option("--by <period>", "xero, quickbooks: what one journal sums").choices(["day", "month"]))
    .addHelpText("after", HELP)
    .action(({ config, ...query }: z.input<typeof exportQuery> & { config?: string }) =>
      withPayments({ config }, async ({ reports }) => printStream(await reports.export(query))),
    );
}
