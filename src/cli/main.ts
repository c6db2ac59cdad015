#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { messageOf } from "../platform/errors.ts";
import { COMMANDS } from "./command-list.ts";
import { flushOutput, printError } from "./output.ts";
import { cleanUp, wasInterrupted } from "./shutdown.ts";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

async function run(args: string[]): Promise<void> {
  const program = new Command("paidonce")
    .description("Exactly-once payments on PostgreSQL. Try `paidonce demo`, or set up a shop with `paidonce init`.")
    .version(version);
  const wanted = args[0] === "help" ? args[1] : args[0];
  for (const [name, [summary, load]] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary).description(summary);
    if (name === wanted) (await load()).define(command);
  }
  await program.parseAsync(args, { from: "user" });
}

function fail(error: unknown): void {
  // An interrupted command has its database stopped under it, so the error that follows is not worth printing.
  if (wasInterrupted()) return;
  printError(messageOf(error));
  if (process.env.PAIDONCE_LOG_LEVEL === "debug") console.error(error);
  process.exitCode = 1;
}

await run(process.argv.slice(2)).catch(fail);
await cleanUp().catch(fail);
await flushOutput();
// A config module may have opened pools or timers of its own, which would keep a finished command alive.
process.exit();
