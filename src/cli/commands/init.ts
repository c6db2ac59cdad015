import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { createInterface } from "node:readline/promises";
import { parseEnv } from "node:util";
import type { Command } from "commander";
import { z } from "zod";
import { optionsSchema } from "../../core/settings/options.ts";
import { DEFAULT_PORT } from "../../edges/config/addresses.ts";
import { ENV_FILE } from "../../edges/config/environment.ts";
import { CONFIG_FILE } from "../../edges/config/load.ts";
import { starterFor } from "../../edges/config/starter.ts";
import { fileError, readTextFile } from "../../edges/config/text-file.ts";
import { messageOf, validate } from "../../platform/errors.ts";
import { httpUrl } from "../../providers/adapter-kit/settings.ts";
import { PROVIDER_NAMES } from "../../providers/list.ts";
import { PRIVATE_DIRECTORY } from "../database.ts";
import { jsonOption } from "../options.ts";
import { printResult } from "../output.ts";

interface InitOptions {
  provider?: string[];
  publicUrl: string;
  notifyUrl?: string;
  config: string;
  json?: boolean;
}

const choicesSchema = z.object({
  providers: z.array(z.enum(PROVIDER_NAMES, { error: `must be one of ${PROVIDER_NAMES.join(", ")}` })),
  publicUrl: optionsSchema.shape.publicUrl,
  notifyUrl: httpUrl.optional(),
  config: z.string().regex(/\.json$/i, "must be a .json file"),
});

export function define(command: Command): void {
  command
    .option("--provider <names...>", `any of ${PROVIDER_NAMES.join(", ")} (a terminal is asked)`)
    .option("--public-url <url>", "where buyers and providers reach paidonce", `http://127.0.0.1:${DEFAULT_PORT}`)
    .option("--notify-url <url>", "where your shop takes notices, such as when to ship")
    .option("--config <file>", "the config to write", CONFIG_FILE)
    .addOption(jsonOption())
    .addHelpText("after", `\nIt never replaces a config, and only adds to ${ENV_FILE} and .gitignore.`)
    .action(init);
}

async function init(options: InitOptions): Promise<void> {
  const file = options.config;
  if (existsSync(file)) throw fileError(file, "it exists already. Edit it, or name another file with --config.");
  const named = options.provider?.join(",") ?? (await askForProviders());
  const providers = named
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const { config, variables } = await starterFor(validate(choicesSchema, { ...options, providers }));

  const known = existsSync(ENV_FILE) ? parseEnv(await readTextFile(ENV_FILE)) : {};
  const added = variables.filter(({ name }) => !(name in known));
  await addLines(
    ENV_FILE,
    added.flatMap(({ name, value, comment }) => [`# ${comment}`, `${name}=${value}`]),
    0o600,
  );
  const ignored = existsSync(".gitignore") ? (await readFile(".gitignore", "utf8")).split(/\r?\n/) : [];
  await addLines(
    ".gitignore",
    [ENV_FILE, `${PRIVATE_DIRECTORY}/`, "paidonce-*.dump"].filter((line) => !ignored.includes(line)),
  );
  await writeFile(file, `${JSON.stringify(config, null, 2)}\n`, { flag: "wx" }).catch((error) => {
    throw fileError(file, `it can't be written (${messageOf(error)}). Check its folder.`);
  });

  const toFillIn = variables.filter(({ name, value }) => !(known[name] ?? value)).map(({ name }) => name);
  printResult(options, { config: file, env: ENV_FILE, toFillIn }, [
    `Wrote ${file}, and put its secrets in ${ENV_FILE}.`,
    ...(toFillIn.length > 0 ? [`Fill in ${toFillIn.join(", ")} there. Start with test keys.`] : []),
    ...(providers.length === 0 ? ["It has no accounts yet. Add them, or delete it and run this with --provider."] : []),
    "Then run `paidonce doctor`, and `paidonce serve`.",
  ]);
}

async function askForProviders(): Promise<string> {
  if (!process.stdin.isTTY) return "";
  const terminal = createInterface(process.stdin, process.stderr);
  return terminal.question(`Which providers (${PROVIDER_NAMES.join(", ")})? `).finally(() => terminal.close());
}

/** Keeps the file's line ends. One in UTF-16 is saved again as UTF-8, since the two can't be mixed. */
async function addLines(file: string, lines: string[], mode?: number): Promise<void> {
  if (lines.length === 0) return;
  const before = existsSync(file) ? await readTextFile(file) : "";
  const end = before.includes("\r\n") ? "\r\n" : "\n";
  await writeFile(file, [...(before ? [before] : []), ...lines, ""].join(end), { mode });
}
