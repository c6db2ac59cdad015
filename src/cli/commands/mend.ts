import type { Command } from "commander";
import { type Mended, mendAccount } from "../../backoffice/accounts/mend.ts";
import { optionsSchema } from "../../core/settings/options.ts";
import { loadConfig } from "../../edges/config/load.ts";
import { createLifecycle } from "../../edges/library/lifecycle.ts";
import { PaidonceError, validate } from "../../platform/errors.ts";
import { orPrivateDatabase } from "../database.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { counted, printResult } from "../output.ts";
import { parseFrom } from "../times.ts";

interface MendOptions extends CommonOptions {
  from?: Date;
}

const HELP = `
It asks the provider about each attempt on its other accounts, moves no money, and is harmless to repeat.
It exits with 1 if a payment is booked on both accounts, and names the orders.`;

export function define(command: Command): void {
  withCommonOptions(command)
    .argument("<account>", "the name that the key has in the config")
    .option("--from <date>", "leave out attempts from before this (default: ask about all)", parseFrom)
    .addHelpText("after", HELP)
    .action(mend);
}

async function mend(name: string, options: MendOptions): Promise<void> {
  const { accounts, database, publicUrl, migrate } = await loadConfig(options.config);
  if (!Object.hasOwn(accounts, name)) {
    const message = `"${name}" is not an account in the config. Use one of: ${Object.keys(accounts).join(", ")}.`;
    throw new PaidonceError("invalid_request", message);
  }
  // Only this account is loaded, because the whole config is refused while it holds both of the mixed-up keys.
  const alone = {
    accounts: { [name]: accounts[name] },
    database: await orPrivateDatabase(database),
    publicUrl,
    migrate,
  };
  const lifecycle = createLifecycle(validate(optionsSchema, alone, "invalid_config"));
  try {
    const by = { actor: `${process.env.USER ?? "an operator"} (command line)` };
    const mended = await mendAccount(await lifecycle.ready(), name, options.from?.getTime() ?? 0, by);
    printResult(options, mended, describe(name, mended));
    if (mended.bookedTwice.length > 0) process.exitCode = 1;
  } finally {
    await lifecycle.stop();
  }
}

function describe(name: string, { split, moved, bookedTwice }: Mended): string[] {
  const lines = [
    ...(split ? [`"${name}" is another merchant than the account that it was filed under, and now has its own.`] : []),
    ...(moved > 0 ? [`Moved ${counted(moved, "attempt")} to "${name}", with their payments, refunds and cards.`] : []),
  ];
  if (lines.length > 0) lines.push("Restart every process, run this once more, and then run `paidonce reconcile`.");
  for (const orderId of bookedTwice)
    lines.push(`${orderId} stays where it was: "${name}" has its payment too. Dismiss that copy's case.`);
  return lines.length > 0 ? lines : [`Found nothing of "${name}" under another account.`];
}
