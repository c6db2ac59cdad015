import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";
import { ADAPTER_NAMES } from "./providers/list.ts";

const SOURCE = import.meta.dirname;
const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".ts") && !path.endsWith(".test.ts"))
  .map((path) => ({ path, code: readFileSync(join(SOURCE, path), "utf8") }));

const imports = files.flatMap(({ path, code }) =>
  [...code.matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, target]) => ({
    from: path,
    to: normalize(join(dirname(path), target)),
  })),
);

const GROUND = /^(platform|money|database|private-database)\//;
const PROVIDERS = /^(providers|simulators)\//;
const EDGES = /^(cli|config|http|pages|client|console|demo|rehearsal|testing)\/|^[^/]+$/;

function layerOf(path: string) {
  return GROUND.test(path) ? 0 : PROVIDERS.test(path) ? 1 : path.startsWith("rules/") ? 2 : EDGES.test(path) ? 4 : 3;
}

test("imports point inward", () => {
  expect(imports.length).toBeGreaterThan(1000);
  // The conformance suite brings the test clock with it.
  const outward = imports.filter(({ from, to }) => layerOf(to) > layerOf(from) && !/^testing\/(clock|random)/.test(to));
  expect(outward).toEqual([]);
});

test("the rules know no SQL", () => {
  expect(imports.filter(({ from, to }) => from.startsWith("rules/") && to.startsWith("database/"))).toEqual([]);
});

test("an adapter and its simulator share no code", () => {
  const inSimulator = (path: string) => path.includes("/simulator/");
  const ofProvider = (path: string) => /^providers\/(?!conformance)[^/]+\//.test(path);
  const crossing = imports.filter(
    ({ from, to }) => ofProvider(from) && ofProvider(to) && inSimulator(from) !== inSimulator(to),
  );
  expect(crossing).toEqual([]);
});

test("no code names a provider outside the providers' folders and the one list", () => {
  const exempt = new RegExp(`^providers/(list\\.ts|(${ADAPTER_NAMES.join("|")})/)`);
  const anyName = new RegExp(`\\b(${ADAPTER_NAMES.join("|")})\\b`, "i");
  const withoutComments = (code: string) => code.replace(/\/\*[\s\S]*?\*\/|(?<!:)\/\/.*/g, "");
  const naming = files.filter(({ path, code }) => !exempt.test(path) && anyName.test(withoutComments(code)));
  expect(naming.map(({ path }) => path)).toEqual([]);
});

test("importing the library loads none of the console", () => {
  const eager = files.filter(({ path, code }) => !path.startsWith("console/") && /from "[./]+\/console\//.test(code));
  expect(eager.map(({ path }) => path)).toEqual([]);
});
