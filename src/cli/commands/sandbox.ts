import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { type Command, Option } from "commander";
import { variableName } from "../../edges/config/starter.ts";
import { fileError, readTextFile } from "../../edges/config/text-file.ts";
import { SANDBOX_PORT, type Served, serveSandbox } from "../../kit/sandbox/serve.ts";
import { ADAPTER_NAMES, PROVIDER_NAMES, type ProviderName, type StoreName } from "../../providers/list.ts";
import { jsonOption, parsePort, parseUrl } from "../options.ts";
import { print } from "../output.ts";
import { stopRequested } from "../shutdown.ts";

interface SandboxOptions {
  provider: (ProviderName | StoreName)[];
  port?: number;
  webhookUrl?: string;
  writeEnv?: string;
  json?: boolean;
}

const ENV_HEADING = "# Written by paidonce sandbox, which writes it again at each start.";

export function define(command: Command): void {
  const providers = new Option("--provider <name...>", "whose simulators to serve");
  command
    .addOption(providers.choices(ADAPTER_NAMES).default(PROVIDER_NAMES, "all but the stores"))
    .option("--port <number>", `the control API's port on 127.0.0.1 (default: ${SANDBOX_PORT} if free)`, parsePort)
    .option("--webhook-url <url>", "where webhooks go, with {provider} standing for each one's name", parseUrl)
    .option("--write-env <file>", "also write the settings as variables, for `node --env-file`")
    .addOption(jsonOption())
    // Scripts pass it to every command, and the sandbox has no use for a shop's settings.
    .addOption(new Option("--config <file>").hideHelp())
    .addHelpText("after", "\nIt needs no config or database, and forgets everything when it stops.")
    .action(run);
}

async function run({ provider: providers, port, webhookUrl, writeEnv, json }: SandboxOptions): Promise<void> {
  await using sandbox = await serveSandbox({ providers, port, webhookUrl });
  const { accounts, controlUrl } = sandbox;
  if (writeEnv !== undefined) await writeVariables(writeEnv, accounts);
  const stopping = stopRequested();
  if (json) print(JSON.stringify({ accounts, controlUrl }));
  else {
    print(
      ...JSON.stringify({ accounts }, null, 2).split("\n"),
      "",
      "Put these accounts in your config. They are simulators, and no money moves.",
      webhookUrl ? `Webhooks go to ${webhookUrl}` : "Webhooks wait for an address. Give one with --webhook-url.",
      `The control API is at ${controlUrl}. Ctrl-C stops it.`,
    );
  }
  await stopping;
}

async function writeVariables(file: string, accounts: Served["accounts"]): Promise<void> {
  if (existsSync(file) && !(await readTextFile(file)).startsWith(ENV_HEADING)) {
    throw fileError(file, "it was not written by the sandbox, and may hold real keys. Name another file.");
  }
  const lines = Object.entries(accounts).flatMap(([provider, settings]) =>
    Object.entries(settings)
      .filter(([setting, value]) => setting !== "provider" && typeof value === "string")
      .map(([setting, value]) => `${variableName(provider, setting)}='${value}'`),
  );
  await writeFile(file, [ENV_HEADING, ...lines, ""].join("\n"));
}
