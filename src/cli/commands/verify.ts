import { existsSync } from "node:fs";
import { access, constants, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_PORT } from "../../edges/config/addresses.ts";
import { loadAccount } from "../../edges/config/load.ts";
import { fileError, readTextFile } from "../../edges/config/text-file.ts";
import type { Played } from "../../kit/verify/play.ts";
import type { Exchange } from "../../kit/verify/session.ts";
import { PERSON_WAIT_MS, sellsInApps, verify } from "../../kit/verify/verify.ts";
import { messageOf, PaidonceError } from "../../platform/errors.ts";
import { openThrowAwayDatabase } from "../../platform/private-database/index.ts";
import { SECOND } from "../../platform/time.ts";
import { currencyCode } from "../../providers/adapter-kit/settings.ts";
import { type CommonOptions, parsePort, parseUrl, withCommonOptions } from "../options.ts";
import { printNote, printResult, table } from "../output.ts";
import { atExit } from "../shutdown.ts";

interface Flags extends CommonOptions {
  record?: string;
  currency?: string;
  publicUrl?: string;
  port?: number;
  byHand?: boolean;
  unattended?: boolean;
  wait: number;
  customer?: string;
  proof?: string;
}

const RESULTS = { passed: "passed", failed: "FAILED", not_tried: "not tried" };
const EXCHANGES_SHOWN = 4;
const BODY_SHOWN = 2000;

export function define(command: Command): void {
  withCommonOptions(command)
    .argument("<account>", "the name of a test account in the config")
    .option("--record <file>", "write the exchanges to a file, with secrets and personal data removed")
    .option("--currency <code>", "the currency to pay in (default: one that the account takes)", parseCurrency)
    .option("--public-url <url>", "an address that leads to --port, so that webhooks are tried too", parseUrl)
    .option("--port <number>", `the port on 127.0.0.1 (default: ${DEFAULT_PORT} with --public-url, or any)`, parsePort)
    .addOption(
      new Option("--by-hand", "pay on the hosted page, even where test tokens would do").conflicts("unattended"),
    )
    .option("--unattended", "leave out what needs a person")
    .option("--wait <seconds>", "how long a person has for each step", parseSeconds, PERSON_WAIT_MS / SECOND)
    .option("--customer <id>", "for a store: who made a sandbox purchase in your app")
    .option("--proof <text>", "for a store: what the app would hand over for that purchase")
    .addHelpText("after", "\nIt refuses live keys, and never opens your database. It exits with 1 if a check fails.")
    .action(run);
}

function parseCurrency(text: string): string {
  const { data } = currencyCode.safeParse(text);
  if (data) return data;
  throw new InvalidArgumentError("Give an ISO 4217 code such as USD.");
}

function parseSeconds(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 9999.");
}

async function run(account: string, flags: Flags): Promise<void> {
  const { record, customer, proof = null, publicUrl, port = publicUrl ? DEFAULT_PORT : 0 } = flags;
  const adapter = await loadAccount(flags.config, account);
  const isStore = sellsInApps(adapter);
  const mistake =
    (isStore && record && "A store's replies are signed, or name its customers, so they can't be recorded.") ||
    (!isStore && (customer ?? proof) && "--customer and --proof are for a store's account.") ||
    (proof && !customer && "--proof needs --customer, the id that your app gave the store.");
  if (mistake) throw new PaidonceError("invalid_request", mistake);
  if (record) await checkWritable(record);

  printNote(`Verifying "${account}" at ${adapter.label}.`);
  const recording = await verify({
    ...flags,
    account,
    adapter,
    port,
    waitMs: flags.wait * SECOND,
    purchase: customer ? { customerId: customer, proof } : undefined,
    say: printNote,
    async openDatabase() {
      const server = await openThrowAwayDatabase();
      atExit(server.stop);
      return server.url;
    },
  });
  const checks = recording.checks.map(({ name, status, detail, exchanges }) => ({
    name,
    status,
    detail,
    exchanges: status === "failed" ? lastOf(exchanges) : [],
  }));
  const count = (wanted: Played["status"]): number => checks.filter(({ status }) => status === wanted).length;
  const [passed, failed, notTried] = [count("passed"), count("failed"), count("not_tried")];
  const result = { ok: failed === 0, account, provider: adapter.provider, passed, failed, notTried, checks };
  printResult(flags, result, [
    ...table([
      ["CHECK", "RESULT", "DETAIL"],
      ...checks.map(({ name, status, detail }) => [name, RESULTS[status], detail]),
    ]),
    ...checks.flatMap(({ name, exchanges }) =>
      exchanges.length > 0 ? ["", `Behind "${name}":`, ...exchanges.flatMap(shown)] : [],
    ),
    "",
    `${account}: ${passed} passed, ${failed} failed, ${notTried} not tried.`,
  ]);
  if (failed > 0) process.exitCode = 1;
  if (record) {
    await writeFile(record, `${JSON.stringify(recording, null, 2)}\n`);
    printNote(`The recording is in ${record}. Read it before you share it.`);
  }
}

/** Checked before the run, so that nobody makes five test payments for a recording that can't be saved. */
async function checkWritable(file: string): Promise<void> {
  try {
    await access(dirname(resolve(file)), constants.W_OK);
  } catch (error) {
    throw fileError(file, `it can't be written: ${messageOf(error)}`);
  }
  const text = existsSync(file) ? await readTextFile(file) : "";
  if (text && !text.includes('"runId"')) throw fileError(file, "it exists, and is no recording. Name another file.");
}

/** Leaves out repeats, because polling sends one request many times and would hide the call that mattered. */
function lastOf(exchanges: Exchange[]): Exchange[] {
  const latest = new Map(exchanges.map((each) => [`${each.request.url.split("?")[0]} ${each.request.body}`, each]));
  const refused = [...latest.values()].filter(({ response }) => !response || response.status >= 400);
  const chosen = new Set([...[...latest.values()].slice(-EXCHANGES_SHOWN), ...refused]);
  return [...latest.values()].filter((each) => chosen.has(each));
}

function shown({ request, response, error }: Exchange): string[] {
  const cut = (body = ""): string => (body.length > BODY_SHOWN ? `${body.slice(0, BODY_SHOWN)}…` : body);
  return [
    `  > ${request.method} ${request.url} ${cut(request.body)}`.trimEnd(),
    `  < ${response ? `${response.status} ${cut(response.body)}` : error}`,
  ];
}
