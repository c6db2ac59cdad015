import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { optionsSchema, type PaymentsOptions } from "../../core/settings/options.ts";
import { required } from "../../platform/collections.ts";
import { messageOf, PaidonceError, validate } from "../../platform/errors.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import { adaptersFor } from "./accounts.ts";
import { fillInVariables, loadEnvFile } from "./environment.ts";
import { readJsonFile } from "./json-file.ts";
import { fileError } from "./text-file.ts";

export const CONFIG_FILE = "paidonce.config.json";
const CONFIG_FILES = [CONFIG_FILE, "paidonce.config.mjs", "paidonce.config.js"];

type Written = Record<string, unknown>;

/** Reads .env and the config, and gives the library's options, checked. `database` is undefined if nothing names one. */
export async function loadConfig(named?: string): Promise<PaymentsOptions> {
  const file = requireConfig(named);
  await loadEnvFile();
  const written = await readConfig(file);
  try {
    const options = isModule(file) ? written : await optionsFromJson(written);
    // The database may be the private one, which should not start for a config that is wrong.
    validate(optionsSchema.partial({ database: true }), options, "invalid_config");
    return { ...options, database: databaseOf(options) } as PaymentsOptions;
  } catch (error) {
    if (!(error instanceof PaidonceError)) throw error;
    throw new PaidonceError("invalid_config", `${file}: ${error.message}`, error.fields);
  }
}

/** The database alone, for commands that must work with no config and with no provider's keys. */
export async function loadDatabaseSetting(named?: string): Promise<PaymentsOptions["database"]> {
  const file = findConfig(named);
  await loadEnvFile();
  if (!file) return databaseOf({});
  const { database } = await readConfig(file);
  return databaseOf(isModule(file) ? { database } : fillInVariables({ database }, process.env));
}

/** One account's adapter. The rest of the config is not looked at, so its variables need not be set. */
export async function loadAccount(named: string | undefined, name: string): Promise<Adapter> {
  const file = requireConfig(named);
  await loadEnvFile();
  const { accounts } = await readConfig(file);
  const all = isObject(accounts) ? accounts : {};
  if (!Object.hasOwn(all, name)) {
    throw fileError(file, `it has no account "${name}". Its accounts are: ${Object.keys(all).join(", ") || "none"}.`);
  }
  const written = { accounts: { [name]: all[name] } };
  const options = isModule(file) ? written : await optionsFromJson(written);
  validate(optionsSchema.partial(), options, "invalid_config");
  return required((options.accounts as Record<string, Adapter>)[name], "The account");
}

/** Some of a config's settings, checked. The rest is not looked at, so its variables need not be set. */
export async function loadSettings<Name extends keyof PaymentsOptions>(
  file: string,
  names: Name[],
): Promise<Partial<Pick<PaymentsOptions, Name>>> {
  findConfig(file);
  await loadEnvFile();
  const chosen = Object.entries(await readConfig(file)).filter(([name]) => names.includes(name as Name));
  try {
    const settings = isModule(file)
      ? Object.fromEntries(chosen)
      : fillInVariables(Object.fromEntries(chosen), process.env);
    validate(optionsSchema.partial(), settings, "invalid_config");
    return settings as Partial<Pick<PaymentsOptions, Name>>;
  } catch (error) {
    if (!(error instanceof PaidonceError)) throw error;
    throw new PaidonceError("invalid_config", `${file}: ${error.message}`, error.fields);
  }
}

function databaseOf({ database }: Written): PaymentsOptions["database"] {
  const { DATABASE_URL } = process.env;
  // An empty variable is a deployment that lost its secret. Payments must not go to a private database in its place.
  if (database === undefined && DATABASE_URL === undefined) return undefined;
  const field = database === undefined ? "DATABASE_URL" : "database";
  const result = optionsSchema.shape.database.safeParse(database ?? DATABASE_URL);
  if (result.success) return result.data;
  const remedy = "Leave it out altogether to use the private PostgreSQL.";
  throw new PaidonceError("invalid_config", `${field} must be a URL such as postgres://user@host/shop. ${remedy}`);
}

function findConfig(named: string | undefined): string | undefined {
  if (named === undefined) return CONFIG_FILES.find((file) => existsSync(file));
  if (existsSync(named)) return named;
  throw fileError(named, "there is no such file. Check the path given to --config.");
}

function requireConfig(named: string | undefined): string {
  const file = findConfig(named);
  if (file) return file;
  const message = `There is no ${CONFIG_FILE} in this folder. Make one with \`paidonce init\`, or name yours with --config.`;
  throw new PaidonceError("invalid_config", message);
}

function isModule(file: string): boolean {
  return /\.[cm]?[jt]s$/i.test(file);
}

async function readConfig(file: string): Promise<Written> {
  const written = isModule(file) ? await importDefault(file) : await readJsonFile(file);
  if (isObject(written)) return written;
  throw fileError(file, isModule(file) ? "its default export must be the options." : "it must hold one JSON object.");
}

async function importDefault(file: string): Promise<unknown> {
  try {
    return (await import(pathToFileURL(resolve(file)).href)).default;
  } catch (error) {
    throw fileError(file, `it failed to load: ${messageOf(error)}`);
  }
}

async function optionsFromJson(written: Written): Promise<Written> {
  const options = fillInVariables(written, process.env);
  return isObject(options.accounts) ? { ...options, accounts: await adaptersFor(options.accounts) } : options;
}

function isObject(value: unknown): value is Written {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
