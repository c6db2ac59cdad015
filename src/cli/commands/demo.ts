import { type Command, Option } from "commander";
import { DEFAULT_PORT } from "../../edges/config/addresses.ts";
import { checkDemo, type DemoCheck } from "../../kit/demo/check.ts";
import { startDemo } from "../../kit/demo/demo.ts";
import type { Outcome } from "../../kit/drills/drill.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { usePrivateDatabase } from "../database.ts";
import { jsonOption, parsePort } from "../options.ts";
import { print, printResult } from "../output.ts";
import { atExit, stopRequested } from "../shutdown.ts";

interface DemoOptions {
  port?: number;
  check?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  const port = `the port on 127.0.0.1 (default: ${DEFAULT_PORT}, or any free one with --check)`;
  command
    .addOption(new Option("--port <number>", port).env("PORT").argParser(parsePort))
    .option("--check", "play the shop and every story unattended, and exit non-zero on a wrong outcome")
    .addOption(jsonOption())
    // Scripts pass it to every command, and the demo has no use for a shop's settings.
    .addOption(new Option("--config <file>").hideHelp())
    .addHelpText("after", "\nIt makes and drops databases of its own, on DATABASE_URL's server or the private one.")
    .action(run);
}

async function run(options: DemoOptions): Promise<void> {
  const { check, json, port = check ? 0 : DEFAULT_PORT } = options;
  const starting = startDemo(await serverUrl(), port);
  atExit(async () => (await starting.catch(() => undefined))?.close());
  const demo = await starting;
  if (check) {
    const result = await checkDemo(demo);
    printResult(options, result, lines(result));
    if (!result.ok) process.exitCode = 1;
    return;
  }
  const stopping = stopRequested();
  if (json) print(JSON.stringify({ url: demo.url }));
  else print("", `  The paidonce demo is at ${demo.url}`, "", "  Its providers are simulators. Ctrl-C stops it.", "");
  await stopping;
}

async function serverUrl(): Promise<string> {
  const { DATABASE_URL } = process.env;
  if (!DATABASE_URL) return (await usePrivateDatabase({ create: true })).url;
  if (/^postgres(ql)?:/.test(DATABASE_URL) && URL.canParse(DATABASE_URL)) return DATABASE_URL;
  const message =
    "DATABASE_URL must be a URL such as postgres://user@host/shop. Unset it to use the private PostgreSQL.";
  throw new PaidonceError("invalid_config", message);
}

const MARKS = { did: " ", held: "✓", broke: "✗" };

function describeOutcome({ status, title, provider, steps }: Outcome): string[] {
  const heading = `${status === "passed" ? "ok    " : "FAILED"} ${title} (${provider})`;
  return [heading, ...steps.map(({ kind, text }) => `     ${MARKS[kind]} ${text}`)];
}

function lines({ ok, purchases, stories, violations }: DemoCheck): string[] {
  const score = (outcomes: Outcome[]): string =>
    `${outcomes.filter(({ status }) => status === "passed").length} of ${outcomes.length}`;
  const audit = violations.length === 0 ? "found nothing" : `found these broken: ${violations.join(", ")}`;
  return [
    ...[...purchases, ...stories].flatMap(describeOutcome),
    "",
    `${ok ? "All is well" : "The check FAILED"}: ${score(purchases)} purchases and ${score(stories)} stories ended right, and the audit ${audit}.`,
  ];
}
