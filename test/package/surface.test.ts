import { execFileSync } from "node:child_process";
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ADAPTER_NAMES } from "../../src/providers/list.ts";
import { distDirectory, spawnNode, temporaryFolder } from "../support/cli.ts";

const ROOT = join(import.meta.dirname, "..", "..");
const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** Every module that Node really loads for these entry points, as `edges/http/app.js` or `node_modules/pg`. */
async function loadedBy(entries: string[]) {
  const cwd = temporaryFolder();
  const dist = `${pathToFileURL(distDirectory)}/`;
  writeFileSync(
    join(cwd, "app.mjs"),
    `import { appendFileSync } from "node:fs";
     import { registerHooks } from "node:module";
     registerHooks({ load: (url, context, next) => (appendFileSync("loaded", url + "\\n"), next(url, context)) });
     ${entries.map((entry) => `await import("${manifest.exports[entry].replace("./dist/", dist)}");`).join("\n")}`,
  );
  expect(await spawnNode(["app.mjs"], { cwd }).exited).toMatchObject({ code: 0 });
  const urls = readFileSync(join(cwd, "loaded"), "utf8").split("\n");
  return urls.map((url) => /node_modules\/(@[^/]+\/)?[^/]+/.exec(url)?.[0] ?? url.replace(dist, ""));
}

const TOOLS = /^(cli|kit|edges\/console|providers\/simulator-kit|platform\/private-database)\/|\/simulator\//;

// The providers' SDKs and the database's binaries are among these.
const NOT_INSTALLED = Object.keys(manifest.devDependencies).map((name) => `node_modules/${name}`);

const isUnwanted = (path: string) => TOOLS.test(path) || NOT_INSTALLED.includes(path);

test("importing paidonce loads no console, simulator, adapter or provider's SDK", async () => {
  const loaded = await loadedBy(["."]);
  expect(loaded).toEqual(expect.arrayContaining(["edges/create-payments.js", "node_modules/pg"]));
  expect(loaded.filter((path) => isUnwanted(path) || /^providers\/(gateways|stores)\//.test(path))).toEqual([]);
});

test("importing paidonce loads nothing that only a PDF needs", async () => {
  const loaded = await loadedBy(["."]);
  expect(loaded).toContain("edges/invoices/routes.js");
  expect(loaded.filter((path) => /\/(pdf\/|pdfkit|fontkit|bidi-js)/.test(path))).toEqual([]);
});

test("importing the adapters loads no simulator or provider's SDK", async () => {
  const loaded = await loadedBy(ADAPTER_NAMES.map((name) => `./${name}`));
  expect(loaded).toEqual(
    expect.arrayContaining(ADAPTER_NAMES.map((name) => expect.stringMatching(`^providers/\\w+/${name}/index.js$`))),
  );
  expect(loaded.filter(isUnwanted)).toEqual([]);
});

test("importing one adapter loads no other", async () => {
  const loaded = await loadedBy([".", "./stripe"]);
  const providers = loaded.flatMap((path) => /^providers\/(?:gateways|stores)\/([^/]+)/.exec(path)?.[1] ?? []);
  expect(new Set(providers)).toEqual(new Set(["stripe"]));
});

test("those checks notice the tools when they are loaded", async () => {
  const unwanted = (await loadedBy(["./testing"])).filter(isUnwanted);
  expect(unwanted).toEqual(
    expect.arrayContaining(["kit/testing/index.js", expect.stringMatching(/^providers\/simulator-kit\//)]),
  );
  expect(globSync("edges/console/*.js", { cwd: distDirectory }).some(isUnwanted)).toBe(true);
});

// The compiler drops comments from some inferred types, and users' editors read only the built files.
test("the doc comments on calls and on shapes' fields reach the built types", () => {
  const types = temporaryFolder();
  execFileSync(join(ROOT, "node_modules/.bin/tsc"), [
    "-p",
    ROOT,
    "--emitDeclarationOnly",
    "--noCheck",
    "--outDir",
    types,
  ]);
  const files = globSync(["core/shapes/*.ts", "edges/calls/*.ts"], {
    cwd: join(ROOT, "src"),
    exclude: ["**/{parts,call,library}.ts"],
  });
  const comments = files.flatMap((file) => {
    const built = readFileSync(join(types, file.replace(/ts$/, "d.ts")), "utf8");
    const source = readFileSync(join(ROOT, "src", file), "utf8");
    return [...source.matchAll(/^ +\/\*\* (.+) \*\/$/gm)].map(([, text]) => ({
      file,
      text,
      kept: built.includes(text),
    }));
  });
  expect(comments.length).toBeGreaterThan(100);
  expect(comments.filter(({ kept }) => !kept)).toEqual([]);
});

/** Whether each name that a source file exports has a doc comment where it is declared. It relies on Biome's layout. */
function exportsOf(path: string): Map<string, { path: string; documented: boolean }> {
  const code = readFileSync(path, "utf8");
  const found = new Map();
  const declarations = /(\*\/\n)?^export (?:async |abstract )?(?:function\*?|const|class|interface|type) (\w+)/gm;
  for (const [, comment, name] of code.matchAll(declarations))
    if (!found.has(name)) found.set(name, { path, documented: comment !== undefined });
  for (const [, list, from] of code.matchAll(/^export (?:type )?(\*|\{[^}]*\})(?: from "(\..+)")?;/gm)) {
    if (list === "*") for (const [name, each] of exportsOf(join(dirname(path), from))) found.set(name, each);
    for (const [, name, alias = name] of list.matchAll(/(?:type )?(\w+)(?: as (\w+))?/g)) {
      const source = from ?? new RegExp(`^import [^;]*\\b${name}\\b[^;]* from "(\\..+)";`, "m").exec(code)?.[1];
      found.set(alias, (source && exportsOf(join(dirname(path), source)).get(name)) || { path, documented: false });
    }
  }
  return found;
}

test("every name that an entry point exports has a doc comment", () => {
  const entries = Object.values<string>(manifest.exports).filter((path) => path.endsWith(".js"));
  const names = entries.flatMap((path) => [...exportsOf(join(ROOT, path.replace(/dist(.*)\.js/, "src$1.ts")))]);
  expect(names.length).toBeGreaterThan(150);
  const bare = names.filter(([, { documented }]) => !documented);
  expect([...new Set(bare.map(([name, { path }]) => `${path.slice(ROOT.length + 1)}: ${name}`))]).toEqual([]);
});
