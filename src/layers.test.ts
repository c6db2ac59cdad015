import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";
import { ADAPTER_NAMES } from "./providers/list.ts";

const SOURCE = import.meta.dirname;
const files = readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".ts") && !path.endsWith(".test.ts"))
  .map((path) => ({ path, code: readFileSync(join(SOURCE, path), "utf8") }));

const imports = files.flatMap(({ path, code }) =>
  [...code.matchAll(/(?:from |import |import\()"(\.[^"]+)"/g)].map(([, target]) => ({
    from: path,
    to: normalize(join(dirname(path), target)),
  })),
);

/** The folder table of the architecture page, from the top. A row that names no layer continues the one above. */
const layers: string[][] = [];
const [, table] = readFileSync(join(SOURCE, "../docs/architecture.md"), "utf8").split("| Layer | Folders |");
for (const [, layer, folders] of table.matchAll(/^\| (\w*) ?\| (`.+?`) \|/gm)) {
  if (layer) layers.push([]);
  layers.at(-1)?.push(...folders.replaceAll("`", "").split(", "));
}

/** Files outside any folder are the package's entry, which is an edge. */
function depthOf(path: string) {
  return path.includes("/") ? layers.findIndex((folders) => folders.includes(path.split("/")[0])) : 0;
}

function pointsOutward({ from, to }: { from: string; to: string }) {
  // The conformance suite brings the test clock and dice with it.
  if (from.startsWith("providers/conformance/") && /^testing\/(clock|random)\.ts$/.test(to)) return false;
  return depthOf(to) < depthOf(from);
}

test("the architecture page lists every folder once", () => {
  const folders = new Set(files.filter(({ path }) => path.includes("/")).map(({ path }) => path.split("/")[0]));
  expect(layers.flat().sort()).toEqual([...folders].sort());
});

test("imports point inward", () => {
  expect(imports.length).toBeGreaterThan(1000);
  expect(imports.filter(pointsOutward)).toEqual([]);
});

test.each([
  ["library/open.ts", "http/app.ts"],
  ["orders/create.ts", "library/workers.ts"],
  ["orders/create.ts", "testing/clock.ts"],
  ["orders/create.ts", "index.ts"],
  ["rules/sums.ts", "books/load.ts"],
  ["providers/adapter.ts", "rules/book.ts"],
  ["money/amounts.ts", "providers/adapter.ts"],
])("%s may not import %s", (from, to) => {
  expect(pointsOutward({ from, to })).toBe(true);
});

test("the rules know no SQL, clock, chance or network", () => {
  const isRule = (path: string) => /(^|\/)rules(\/|\.ts$)/.test(path);
  const impure = /^(database\/|engine\/|platform\/(network|random)\.ts$)/;
  expect(imports.filter(({ from, to }) => isRule(from) && impure.test(to))).toEqual([]);
  const ambient = /Date\.now|new Date\(\)|systemClock|Math\.random|from "(pg|undici)"/;
  expect(files.filter(({ path, code }) => isRule(path) && ambient.test(code)).map(({ path }) => path)).toEqual([]);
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
