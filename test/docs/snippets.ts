// Type-checks the manual's code against the built package, and runs it.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { parseArgs, promisify } from "node:util";
import { type Block, blocksIn, PAGES, placeOf, ROOT } from "./manual.ts";
import { API_KEY, type ManualSandbox, openManualSandbox } from "./sandbox.ts";
import { SETUPS } from "./setups.ts";
import { commandsIn } from "./shell.ts";

/** Inside the package, so that `paidonce` resolves through its own `exports`. */
const FOLDER = join(ROOT, ".build", "docs");

const fileOf = ({ page, line, language }: Block): string => join(FOLDER, `${page}.${line}.${language}`);
const isRun = ({ mark }: Block): boolean => !mark.startsWith("not run");
const isWholeTest = ({ code }: Block): boolean => code.includes('from "node:test"');

function needsScene(block: Block): boolean {
  const isCode = block.language === "sh" ? /^curl /m.test(block.code) : ["ts", "js", "sql"].includes(block.language);
  return isCode && isRun(block) && !isWholeTest(block);
}

async function run(program: string, args: string[]): Promise<void> {
  await promisify(execFile)(program, args, { cwd: ROOT }).catch((error) => assert.fail(error.stdout + error.stderr));
}

async function typeCheck(language: string): Promise<void> {
  const project = join(FOLDER, `tsconfig.${language}.json`);
  // Plain JavaScript can't annotate a parameter, or say that a variable of the environment is set.
  const isStrict = language === "ts";
  const compilerOptions = {
    noEmit: true,
    rootDir: ROOT,
    checkJs: true,
    strict: isStrict,
    noUncheckedIndexedAccess: isStrict,
  };
  const files = [join(import.meta.dirname, "names.d.ts"), ...blocksIn(language).map(fileOf)];
  await writeFile(project, JSON.stringify({ extends: "../../tsconfig.json", compilerOptions, include: [], files }));
  await run(join(ROOT, "node_modules", ".bin", "tsc"), ["-p", project]);
}

/** Sends what curl would, and only to the sandbox. */
async function curl(sandbox: ManualSandbox, code: string, given: object): Promise<unknown> {
  const [[, ...args], ...more] = commandsIn(code, { ...given, PAIDONCE_URL: sandbox.url, PAIDONCE_API_KEY: API_KEY });
  assert.deepEqual(more, [], "Give each request a block of its own.");
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      header: { type: "string", short: "H", multiple: true },
      data: { type: "string", short: "d" },
      json: { type: "string" },
    },
  });
  const [url] = positionals;
  assert.ok(url.startsWith(`${sandbox.url}/`), "Begin the address with $PAIDONCE_URL.");
  const body = values.json ?? values.data;
  const headers = Object.fromEntries((values.header ?? []).map((header) => header.split(": ")));
  const response = await fetch(url, { method: body ? "POST" : "GET", headers, body });
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return JSON.parse(text);
}

async function play(sandbox: ManualSandbox, block: Block, index: number): Promise<void> {
  const prepare = SETUPS[block.page]?.[index];
  assert.ok(prepare, "Add a set-up for this block to test/docs/setups.ts.");
  // The engine that the block makes should hear only of its own orders.
  await sandbox.settle();
  const { given = {}, check } = await prepare(sandbox);
  let engine = sandbox.shop;
  const createPayments = (options) => {
    engine = sandbox.open(options);
    return engine;
  };
  const names = { payments: sandbox.shop, options: sandbox.options, createPayments, ...given };
  Object.assign(globalThis, names);
  try {
    let result: unknown;
    if (block.language === "sh") result = await curl(sandbox, block.code, given);
    else if (block.language === "sql") await sandbox.sql(block.code);
    else result = await import(pathToFileURL(fileOf(block)).href);
    await check(engine, result);
  } finally {
    for (const name of Object.keys(names)) delete globalThis[name];
    // The next block is about another shop, which never had this one's check, handlers or `notify`.
    await sandbox.sql("delete from paidonce.duties where id ~ '^(confirm|notify|on):'");
  }
}

describe("code blocks", () => {
  let sandbox: ManualSandbox;
  before(async () => {
    await rm(FOLDER, { recursive: true, force: true });
    for (const block of blocksIn("ts", "js")) {
      await mkdir(dirname(fileOf(block)), { recursive: true });
      // Padded, so that an error's line is the page's.
      await writeFile(fileOf(block), `${"\n".repeat(block.line - 1)}${block.code}\nexport {};\n`);
    }
    sandbox = await openManualSandbox();
  });
  after(() => sandbox?.close());

  for (const language of ["ts", "js"]) test(`every ${language} block type-checks`, () => typeCheck(language));

  for (const block of blocksIn("js").filter(isWholeTest).filter(isRun)) {
    test(`${placeOf(block)} passes as a test`, () => run(process.execPath, [fileOf(block)]));
  }

  for (const { blocks } of PAGES) {
    for (const [index, block] of blocks.filter(needsScene).entries()) {
      test(`${placeOf(block)} runs`, () => play(sandbox, block, index));
    }
  }

  test("the books are whole afterwards", async () => assert.deepEqual((await sandbox.payments.audit()).violations, []));
});
