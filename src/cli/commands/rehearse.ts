import { type Command, Option } from "commander";
import { isLoopback } from "../../edges/config/addresses.ts";
import { readJsonFile } from "../../edges/config/json-file.ts";
import { fileError, readTextFile } from "../../edges/config/text-file.ts";
import { type OrderInput, orderInput } from "../../flows/orders/create.ts";
import { type Rehearsal, rehearse } from "../../kit/drills/rehearse.ts";
import type { ShopCode } from "../../kit/drills/sandbox.ts";
import { loadShopCode } from "../../kit/drills/shop-code.ts";
import { runSchema } from "../../kit/testing/sandbox.ts";
import { messageOf, PaidonceError, validate } from "../../platform/errors.ts";
import { openThrowAwayDatabase } from "../../platform/private-database/index.ts";
import { ADAPTER_NAMES, isStore, type ProviderName, type StoreName } from "../../providers/list.ts";
import { type CommonOptions, jsonOption } from "../options.ts";
import { printNote, printResult, table } from "../output.ts";
import { atExit } from "../shutdown.ts";

interface RehearseOptions extends CommonOptions {
  provider: ProviderName | StoreName;
  schema?: string;
  order?: string;
  remoteEndpoint?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(new Option("--provider <name>", "whose simulator to drill").choices(ADAPTER_NAMES).makeOptionMandatory())
    .option("--config <file>", "drill this config's handlers, confirm check and notice endpoint")
    .option("--schema <file>", "SQL that makes the tables which your handlers use")
    .option("--order <file>", "JSON fields for each order, in which {n} becomes its number")
    .option("--remote-endpoint", "allow a notice endpoint that is not on this machine")
    .addOption(jsonOption())
    .addHelpText("after", "\nIt runs on a throw-away database, whatever DATABASE_URL says, and never uses your keys.")
    .action(run);
}

async function run(options: RehearseOptions): Promise<void> {
  const { provider, config: configFile } = options;
  if (isStore(provider) && options.order !== undefined) {
    throw new PaidonceError(
      "invalid_request",
      "A store makes its own orders, so --order can't shape them. Leave it out.",
    );
  }
  const schema = options.schema === undefined ? undefined : await readTextFile(options.schema);
  const orderFields = options.order === undefined ? undefined : await readOrderFields(options.order);
  const server = await openThrowAwayDatabase();
  atExit(async () => {
    // A pool of the config's own has its connections cut here. The result is already printed, so that is not a failure.
    process.on("uncaughtException", () => {});
    await server.stop();
  });
  const database = server.url;
  if (schema) await runSchema(database, schema);
  const rehearsal = await keepingOutputClear(async () => {
    const shop = configFile === undefined ? undefined : await loadShopCode(configFile, database);
    if (shop) printNote(`From ${configFile}, drilling ${describeShop(shop, options)}.`);
    return rehearse({ provider, database, shop, configFile, orderFields });
  });
  printResult(options, rehearsal, lines(rehearsal));
  if (!rehearsal.ok) process.exitCode = 1;
}

/** What the shop's code prints goes to standard error, which leaves standard output to the result. */
async function keepingOutputClear<Result>(work: () => Promise<Result>): Promise<Result> {
  const { write } = process.stdout;
  process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    return await work();
  } finally {
    process.stdout.write = write;
  }
}

const orderFieldsSchema = orderInput
  .pick({ amountMinor: true, customer: true, reference: true, description: true, lines: true, metadata: true })
  .partial();

async function readOrderFields(file: string): Promise<(number: number) => Partial<OrderInput>> {
  const template = JSON.stringify(await readJsonFile(file));
  const fields = (number: number): Partial<OrderInput> => JSON.parse(template.replaceAll("{n}", String(number)));
  try {
    validate(orderFieldsSchema, fields(1));
  } catch (error) {
    throw fileError(file, messageOf(error));
  }
  return fields;
}

/** Refuses a config that has nothing to drill, or whose endpoint may be a real shop. */
function describeShop({ on = {}, confirm, notify }: ShopCode, { remoteEndpoint }: RehearseOptions): string {
  const host = notify && new URL(notify.url).hostname;
  if (notify && !remoteEndpoint && !isLoopback(notify.url)) {
    const message = `notify.url is on ${host}, which would be told to ship orders that nobody paid for. Point it at a copy on this machine, or pass --remote-endpoint if that host is for tests.`;
    throw new PaidonceError("invalid_config", message);
  }
  const parts = Object.keys(on).map((type) => `the ${type} handler`);
  if (typeof confirm === "function") parts.push("the confirm check");
  if (host) parts.push(`the notice endpoint on ${host}`);
  return parts.join(", ") || "the engine alone, since it has no handler, confirm check or notice endpoint";
}

const RESULTS = { passed: "passed", failed: "FAILED", not_applicable: "n/a" };

function lines({ provider, drills, audit, passed, failed, notApplicable }: Rehearsal): string[] {
  const broken = audit.violations.map(({ invariant }) => invariant).join(", ");
  return [
    ...table([
      ["DRILL", "RESULT", "DETAIL"],
      ...drills.map(({ name, status, detail }) => [name, RESULTS[status], detail]),
    ]),
    "",
    `${provider}: ${passed} passed, ${failed} failed, ${notApplicable} not applicable.`,
    audit.ok ? `The audit found all ${audit.checked} invariants holding.` : `The audit FAILED: ${broken}.`,
  ];
}
