// Installs the last commit as a user would, outside the checkout: from a tarball, and from a git URL.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "../../faults/cluster.ts";
import { print } from "../../src/cli/output.ts";
import { atExit, cleanUp } from "../../src/cli/shutdown.ts";
import { press, visit } from "../../src/demo/browser.ts";
import { MINUTE, systemClock } from "../../src/platform/time.ts";
import { openThrowAwayDatabase } from "../../src/private-database/index.ts";
import { createSimulator } from "../../src/testing/simulators.ts";

const ROOT = join(import.meta.dirname, "..", "..");
const TSC = join(ROOT, "node_modules", ".bin", "tsc");
const [OLDEST_NODE, NEWEST_NODE] = [20, 24];

/** What the README tells its reader to install beside paidonce. */
const EXAMPLE_NEEDS = ["pg", "hono", "@hono/node-server"];

const scratch = await mkdtemp(join(tmpdir(), "paidonce-install-"));
atExit(() => rm(scratch, { recursive: true, force: true }));

/** `npm run` puts the checkout's own programs on the PATH, where they could stand in for missing ones. */
function environment(node: string): NodeJS.ProcessEnv {
  const { DATABASE_URL: _, PORT: __, PATH = "", ...rest } = process.env;
  const folders = PATH.split(delimiter).filter((folder) => !folder.startsWith(join(ROOT, "node_modules")));
  return { ...rest, PATH: [dirname(node), ...folders].join(delimiter) };
}

async function run(cwd: string, [program = "", ...args]: string[], node = process.execPath): Promise<string> {
  const options = { cwd, env: environment(node), timeout: 10 * MINUTE };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout.trim();
}

async function emptyProject(name: string): Promise<string> {
  const folder = join(scratch, name);
  await mkdir(folder);
  await writeFile(join(folder, "package.json"), '{ "private": true }');
  return folder;
}

/** This Node if it is that version. Otherwise conda-forge's where there is micromamba, or else npm's `node` package. */
async function nodeOf(major: number): Promise<string> {
  if (process.version.startsWith(`v${major}.`)) return process.execPath;
  const conda = join(scratch, `conda-${major}`);
  const node = await run(scratch, [
    "micromamba",
    "create",
    "-y",
    "-p",
    conda,
    "-c",
    "conda-forge",
    `nodejs=${major}`,
  ]).then(
    () => join(conda, "bin", "node"),
    async () => {
      const folder = await emptyProject(`node-${major}`);
      await run(folder, ["npm", "install", `node@${major}`]);
      return join(folder, "node_modules", "node", "bin", "node");
    },
  );
  assert.match(await run(scratch, [node, "--version"]), new RegExp(`^v${major}\\.`));
  return node;
}

/** From a clone, so that nothing uncommitted gets in. */
async function pack(): Promise<string> {
  const clone = join(scratch, "clone");
  await run(scratch, ["git", "clone", "--quiet", ROOT, clone]);
  await symlink(join(ROOT, "node_modules"), join(clone, "node_modules"));
  const output = await run(clone, ["npm", "pack", "--silent"]);
  return join(clone, output.split("\n").at(-1) ?? "");
}

async function until(what: string, isDone: () => Promise<boolean>): Promise<void> {
  const deadline = systemClock.now() + MINUTE;
  while (!(await isDone())) {
    assert.ok(systemClock.now() < deadline, `Gave up waiting for ${what}.`);
    await systemClock.sleep(100);
  }
}

/** Runs the installed README's example word for word, and pays it as a buyer does. */
async function runExample(folder: string, node: string): Promise<void> {
  const readme = await readFile(join(folder, "node_modules", "paidonce", "README.md"), "utf8");
  const code = /^## In a Node app\n.*?^```js\n(.*?)^```/ms.exec(readme)?.[1];
  assert.ok(code, "The README has no example under its heading.");
  await writeFile(join(folder, "shop.mjs"), code);

  const cleanup = new AsyncDisposableStack();
  atExit(() => cleanup.disposeAsync());
  const postgres = await openThrowAwayDatabase();
  cleanup.defer(postgres.stop);
  const simulator = await createSimulator("stripe");
  await simulator.listen();
  cleanup.defer(() => simulator.close());
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  simulator.webhookUrl = `${url}/payments/webhooks/cards`;
  simulator.faults.webhook = () => ({ copies: 2, delayMs: 0 });
  const { secretKey, webhookSecret, apiUrl } = simulator.settings as Record<string, string>;
  const keys = { STRIPE_SECRET_KEY: secretKey, STRIPE_WEBHOOK_SECRET: webhookSecret, STRIPE_API_URL: apiUrl };
  assert.match(code, /apiUrl: STRIPE_API_URL/, "The example must let its account be pointed at a simulator.");
  const env = { ...environment(node), ...keys, DATABASE_URL: postgres.url, PORT: String(port) };
  const shop = spawn(node, ["shop.mjs"], { cwd: folder, env, stdio: "inherit" });
  cleanup.defer(() => shop.kill() && once(shop, "exit"));
  await until("the example to listen", async () => {
    assert.equal(shop.exitCode, null, "The example ended.");
    return (await fetch(`${url}/payments/healthz`).catch(() => null))?.ok === true;
  });

  const checkout = async (): Promise<string> =>
    (await fetch(`${url}/checkout/basket-1`, { method: "POST", redirect: "manual" })).headers.get("location") ?? "";
  const payUrl = await checkout();
  assert.equal(await checkout(), payUrl);
  const atProvider = await press(await visit(payUrl), "Pay");
  assert.equal(new URL(atProvider.url).origin, simulator.url);
  await press(atProvider, "Pay");

  const database = new pg.Client(postgres.url);
  await database.connect();
  cleanup.defer(() => database.end());
  const rows = async (text: string): Promise<unknown[]> => (await database.query(text)).rows;
  const DONE = `select where exists (select from shipments) and exists (select from paidonce.events where repeat)
    and not exists (select from paidonce.events where due_at is not null)
    and not exists (select from paidonce.notices where due_at is not null)`;
  await until("the shipment", async () => (await rows(DONE)).length > 0);
  assert.deepEqual(await rows("select o.key, o.status from shipments left join paidonce.orders o on o.id = order_id"), [
    { key: "basket-1", status: "confirmed" },
  ]);
  assert.equal(simulator.books().length, 1);
  await cleanup.disposeAsync();
}

async function check(source: string, folder: string, node: string): Promise<void> {
  const label = `${source}, Node ${await run(folder, ["node", "--version"], node)}:`;
  const { exports } = JSON.parse(await readFile(join(folder, "node_modules", "paidonce", "package.json"), "utf8"));
  const entries = Object.keys(exports).filter((path) => path !== "./package.json");
  const imports = entries.map((path) => `import "paidonce${path.slice(1)}";`).join("");
  await run(folder, ["node", "--input-type=module", "--eval", imports], node);
  // Without skipLibCheck, this fails on a type that comes from a package which users don't get.
  await writeFile(join(folder, "types.mts"), imports);
  await run(folder, [TSC, "--noEmit", "--strict", "--module", "nodenext", "--types", "node", "types.mts"], node);
  print(`${label} ${entries.length} entry points load, and their types check.`);
  // `--no` forbids npx to fetch a package of that name, should the installed one lack its command.
  const demo = await run(folder, ["npx", "--no", "--", "paidonce", "demo", "--check"], node);
  print(`${label} ${demo.split("\n").at(-1)}`);
  await runExample(folder, node);
  print(`${label} the README's example took one payment and shipped once.`);
}

try {
  const { dependencies } = JSON.parse(await readFile(join(ROOT, "package.json"), "utf8"));
  const install = async (name: string, source: string): Promise<string> => {
    const folder = await emptyProject(name);
    const beside = EXAMPLE_NEEDS.map((need) => `${need}@${dependencies[need]}`);
    await run(folder, ["npm", "install", "--no-audit", "--no-fund", source, ...beside]);
    return folder;
  };
  const commit = await run(ROOT, ["git", "rev-parse", "HEAD"]);
  const oldest = await nodeOf(OLDEST_NODE);
  const fromTarball = await install("tarball", await pack());
  await check("Tarball", fromTarball, oldest);
  await check("Tarball", fromTarball, await nodeOf(NEWEST_NODE));
  await check("Git URL", await install("git", `git+${pathToFileURL(ROOT)}#${commit}`), oldest);
} finally {
  await cleanUp();
}
