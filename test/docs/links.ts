import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { PAGES, pageAt, placeOf, ROOT } from "./manual.ts";

function resolves(from: string, link: string): boolean {
  const [file, anchor] = link.split("#");
  const target = file ? join(dirname(from), file) : from;
  return existsSync(join(ROOT, target)) && (anchor === undefined || pageAt(target).anchors.includes(anchor));
}

test("every relative link leads to a file, and to a heading if it names one", () => {
  const broken = PAGES.flatMap(({ path, links }) =>
    links.filter((link) => !/^\w+:/.test(link) && !resolves(path, link)).map((link) => `${path}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("the README links to every page", () => {
  const known = ["README.md", ...pageAt("README.md").links];
  assert.deepEqual(
    PAGES.map(({ path }) => path).filter((path) => !known.includes(path)),
    [],
  );
});

test("no block escapes its check by its language or its mark", () => {
  const strays = PAGES.flatMap(({ blocks }) => blocks).filter(
    ({ language, mark }) =>
      !/^(ts|js|json|sh|sql|yaml|text|mermaid|)$/.test(language) || !/^(|output|not run: .+)$/.test(mark),
  );
  assert.deepEqual(strays.map(placeOf), []);
});
