// Installs the last commit as a user would, outside the checkout: from a tarball, and from a git URL.
import assert from "node:assert/strict";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import pg from "pg";
import { freePort } from "../../faults/cluster.ts";
import { print } from "../../src/cli/output.ts";
import { atExit, cleanUp } from "../../src/cli/shutdown.ts";
import { press } from "../../src/kit/sandbox/browser.ts";
import { reachPayPage } from "../../src/kit/sandbox/buyer.ts";
import { openThrowAwayDatabase } from "../../src/platform/private-database/index.ts";
import { MINUTE, systemClock } from "../../src/platform/time.ts";

const ROOT = join(import.meta.dirname, "..", "..");
const TSC = join(ROOT, "node_modules", ".bin", "tsc");

const scratch = await mkdtemp(join(tmpdir(), "paidonce-install-"));
atExit(() => rm(scratch, { recursive: true, force: true }));

/** `npm run` puts the checkout's own programs on the PATH, where they could stand in for missing ones. */
function environment(): NodeJS.ProcessEnv {
  const { PATH = "" } = process.env;
  // A developer's own keys would outrank the sandbox's.
  const rest = Object.entries(process.env).filter(([name]) => !/^(DATABASE_URL$|PORT$|STRIPE_)/.test(name));
  const folders = PATH.split(delimiter).filter((folder) => !folder.startsWith(join(ROOT, "node_modules")));
  return { ...Object.fromEntries(rest), PATH: folders.join(delimiter) };
}

async function run(cwd: string, [program = "", ...args]: string[]): Promise<string> {
  const options = { cwd, env: environment(), timeout: 10 * MINUTE };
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

/** From a fresh clone, so that nothing uncommitted gets in, and by the steps that it asks for. */
async function pack(): Promise<string> {
  const clone = join(scratch, "clone");
  await run(scratch, ["git", "clone", "--quiet", ROOT, clone]);
  await assert.rejects(run(clone, ["npm", "pack"]), /Run `npm ci` first/);
  for (const folder of [".", "examples", "bench/peers"]) {
    const said = await run(join(clone, folder), ["sh", "-c", "npm ci --no-audit --no-fund 2>&1"]);
    assert.doesNotMatch(said, /warn.*script/i, `npm ci warns in ${folder}:\n${said}`);
  }
  const output = await run(clone, ["npm", "pack", "--silent"]);
  return join(clone, output.split("\n").at(-1) ?? "");
}

/** The README's program, the packages that it imports, and the commands that run it. */
async function readExample(folder: string): Promise<{ code: string; needs: string[]; commands: string[] }> {
  const section = /^## In a Node app\n(.*?)^## /ms.exec(await readFile(join(folder, "README.md"), "utf8"))?.[1] ?? "";
  const [code, shell] = ["js", "sh"].map(
    (language) => new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "ms").exec(section)?.[1],
  );
  assert.ok(code && shell, "The README has no program and commands under its heading.");
  const imported = [...code.matchAll(/^import .* from "((?:@[^/]+\/)?[^/"]+)/gm)].map(([, name = ""]) => name);
  const needs = [...new Set(imported)].filter((name) => name !== "paidonce" && !name.startsWith("node:"));
  for (const name of needs) assert.ok(section.includes(`\`${name}\``), `The README does not say to install ${name}.`);
  return { code, needs, commands: shell.trim().split("\n") };
}

async function until(what: string, isDone: () => Promise<boolean>): Promise<void> {
  const deadline = systemClock.now() + MINUTE;
  while (!(await isDone())) {
    assert.ok(systemClock.now() < deadline, `Gave up waiting for ${what}.`);
    await systemClock.sleep(100);
  }
}

/** Runs the installed README's program and commands word for word, but for the ports, and pays as a buyer does. */
async function runExample(folder: string): Promise<void> {
  const { code, commands } = await readExample(join(folder, "node_modules", "paidonce"));
  await writeFile(join(folder, "shop.mjs"), code);
  assert.match(code, /apiUrl: STRIPE_API_URL/, "The example must let its account be pointed at a simulator.");

  const cleanup = new AsyncDisposableStack();
  atExit(() => cleanup.disposeAsync());
  const postgres = await openThrowAwayDatabase();
  cleanup.defer(postgres.stop);
  const [port, controlPort] = [await freePort(), await freePort()];
  const [url, controlUrl] = [`http://127.0.0.1:${port}`, `http://127.0.0.1:${controlPort}`];
  const env = { ...environment(), DATABASE_URL: postgres.url, PORT: String(port) };
  const start = (beginning: string, more = ""): ChildProcess => {
    const line = commands.find((each) => each.startsWith(beginning));
    assert.ok(line, `The README has no command that starts with "${beginning}".`);
    const command = `${line.replace(/ +#.*/, "").replace("127.0.0.1:3000", `127.0.0.1:${port}`)} ${more}`;
    // In a group of its own, so that one signal reaches what npx starts too.
    const child = spawn(command, {
      cwd: folder,
      env,
      shell: true,
      detached: true,
      stdio: ["ignore", "ignore", "inherit"],
    });
    const exited = once(child, "exit");
    cleanup.defer(async () => {
      if (child.pid && child.exitCode === null) process.kill(-child.pid);
      await exited;
    });
    return child;
  };
  const sandbox = start("npx paidonce sandbox", `--port ${controlPort}`);
  await until("the sandbox", async () => {
    assert.equal(sandbox.exitCode, null, "The sandbox ended.");
    return (await readFile(join(folder, "sandbox.env"), "utf8").catch(() => "")).includes(
      "STRIPE_API_URL='http://127.0.0.1:",
    );
  });
  assert.ok((await fetch(`${controlUrl}/stripe/faults`, { method: "POST", body: '{"webhookCopies":2}' })).ok);
  const shop = start("node ");
  await until("the example to listen", async () => {
    assert.equal(shop.exitCode, null, "The example ended.");
    return (await fetch(`${url}/payments/healthz`).catch(() => null))?.ok === true;
  });

  const checkout = async (): Promise<string> =>
    (await fetch(`${url}/checkout/basket-1`, { method: "POST", redirect: "manual" })).headers.get("location") ?? "";
  const payUrl = await checkout();
  assert.equal(await checkout(), payUrl);
  await press(await reachPayPage(payUrl), "Pay");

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
  const books = (await (await fetch(`${controlUrl}/stripe/payments`)).json()) as { payments: unknown[] };
  assert.equal(books.payments.length, 1);
  await cleanup.disposeAsync();
}

async function check(source: string, folder: string): Promise<void> {
  const label = `${source}, Node ${await run(folder, ["node", "--version"])}:`;
  const { exports } = JSON.parse(await readFile(join(folder, "node_modules", "paidonce", "package.json"), "utf8"));
  const entries = Object.keys(exports).filter((path) => path !== "./package.json");
  const imports = entries.map((path) => `import "paidonce${path.slice(1)}";`).join("");
  await run(folder, ["node", "--input-type=module", "--eval", imports]);
  // Without skipLibCheck, this fails on a type that comes from a package which users don't get.
  await writeFile(join(folder, "types.mts"), imports);
  await run(folder, [TSC, "--noEmit", "--strict", "--module", "nodenext", "--types", "node", "types.mts"]);
  print(`${label} ${entries.length} entry points load, and their types check.`);
  // `--no` forbids npx to fetch a package of that name, should the installed one lack its command.
  const demo = await run(folder, ["npx", "--no", "--", "paidonce", "demo", "--check"]);
  print(`${label} ${demo.split("\n").at(-1)}`);
  await runExample(folder);
  print(`${label} the README's example took one payment and shipped once.`);
}

try {
  const { needs } = await readExample(ROOT);
  const install = async (name: string, source: string): Promise<string> => {
    const folder = await emptyProject(name);
    await run(folder, ["npm", "install", "--no-audit", "--no-fund", source, ...needs.map((need) => `${need}@latest`)]);
    return folder;
  };
  const commit = await run(ROOT, ["git", "rev-parse", "HEAD"]);
  await check("Tarball", await install("tarball", await pack()));
  await check("Git URL", await install("git", `git+${pathToFileURL(ROOT)}#${commit}`));
} finally {
  await cleanUp();
}
