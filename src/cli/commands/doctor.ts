import type { Command } from "commander";
import { loadConfig } from "../../edges/config/load.ts";
import { checkAccounts, type Webhook, webhooksOf } from "../doctor/accounts.ts";
import { attempt, type Check } from "../doctor/check.ts";
import { checkDatabase } from "../doctor/database.ts";
import { checkSettings } from "../doctor/settings.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { counted, printResult, table } from "../output.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .addHelpText("after", "\nIt moves no money and migrates nothing. It exits with 1 if a check fails; warnings don't.")
    .action(doctor);
}

async function doctor(options: CommonOptions): Promise<void> {
  const webhooks: Webhook[] = [];
  const checks = await attempt("config", async () => {
    const config = await loadConfig(options.config);
    webhooks.push(...webhooksOf(config));
    return [checkSettings(config), ...(await Promise.all([checkDatabase(config), checkAccounts(config)]))].flat();
  });
  const count = (wanted: Check["status"]): number => checks.filter(({ status }) => status === wanted).length;
  const ok = count("fail") === 0;
  printResult(options, { ok, checks, webhooks }, [
    ...table(checks.map(({ status, name, message }) => [status, name, message])),
    ...webhooks.flatMap(({ account, url, events }) => [
      "",
      `Webhook for "${account}": ${url}`,
      ...(events.length > 0 ? [`  Subscribe to: ${events.join(", ")}`] : []),
    ]),
    "",
    `${counted(count("fail"), "failure")}, ${counted(count("warn"), "warning")}.`,
  ]);
  if (!ok) process.exitCode = 1;
}
