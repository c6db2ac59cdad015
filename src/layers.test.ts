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

/** The folders of the architecture page's table, from the top. */
const [, table] = readFileSync(join(SOURCE, "../docs/architecture.md"), "utf8").split("| Folder | Holds |");
const layers = [...table.split("\n\n")[0].matchAll(/^\| `([\w-]+)` \|/gm)].map(([, folder]) => folder);

/** Files outside any folder are the package's entries, which stand above all. */
const depthOf = (path: string) => (path.includes("/") ? layers.indexOf(path.split("/")[0]) : -1);

const pointsUp = ({ from, to }) => depthOf(to) < depthOf(from);

/** The folders, one level down, that can be reached from themselves. Types count too. */
function inCycles(edges: typeof imports) {
  const folderOf = (path: string) => path.split("/", 2).join("/");
  const next = Map.groupBy(
    edges.filter(({ from, to }) => folderOf(from) !== folderOf(to)),
    ({ from }) => folderOf(from),
  );
  const after = (folder: string) => (next.get(folder) ?? []).map(({ to }) => folderOf(to));
  return [...next.keys()].filter((folder) => {
    const reached = new Set(after(folder));
    for (const each of reached) for (const further of after(each)) reached.add(further);
    return !folder.endsWith(".ts") && reached.has(folder);
  });
}

test("the architecture page lists every folder, and there are at most ten", () => {
  const folders = new Set(files.filter(({ path }) => path.includes("/")).map(({ path }) => path.split("/")[0]));
  expect(layers.toSorted()).toEqual([...folders].sort());
  expect(layers.length).toBeLessThanOrEqual(10);
});

test("imports point down that table", () => {
  expect(imports.length).toBeGreaterThan(1000);
  expect(imports.filter(pointsUp)).toEqual([]);
  expect(pointsUp({ from: "core/rules/sums.ts", to: "flows/orders/create.ts" })).toBe(true);
  expect(pointsUp({ from: "flows/orders/create.ts", to: "index.ts" })).toBe(true);
});

test("no folders import each other one level down, not even by way of a third", () => {
  expect(inCycles(imports)).toEqual([]);
  expect(inCycles([...imports, { from: "core/rules/sums.ts", to: "core/settlement/settle.ts" }])).toContain(
    "core/rules",
  );
});

test("the rules know no SQL, clock, chance or network", () => {
  const isRule = (path: string) => /(^|\/)rules(\/|\.ts$)/.test(path);
  const impure = /^(platform\/database\/|core\/engine\/|platform\/(network|random)\.ts$)/;
  expect(imports.filter(({ from, to }) => isRule(from) && impure.test(to))).toEqual([]);
  const ambient = /Date\.now|new Date\(\)|systemClock|Math\.random|from "(pg|undici)"/;
  expect(files.filter(({ path, code }) => isRule(path) && ambient.test(code)).map(({ path }) => path)).toEqual([]);
});

const ofProvider = (path: string) => /^providers\/(gateways|stores)\//.test(path);

test("an adapter and its simulator share no code", () => {
  const inSimulator = (path: string) => path.includes("/simulator/");
  const crossing = imports.filter(
    ({ from, to }) => ofProvider(from) && ofProvider(to) && inSimulator(from) !== inSimulator(to),
  );
  expect(crossing).toEqual([]);
});

test("no code names a provider outside the providers' folders and the one list", () => {
  const anyName = new RegExp(`\\b(${ADAPTER_NAMES.join("|")})\\b`, "i");
  const withoutComments = (code: string) => code.replace(/\/\*[\s\S]*?\*\/|(?<!:)\/\/.*/g, "");
  const naming = files.filter(
    ({ path, code }) => !ofProvider(path) && path !== "providers/list.ts" && anyName.test(withoutComments(code)),
  );
  expect(naming.map(({ path }) => path)).toEqual([]);
});
