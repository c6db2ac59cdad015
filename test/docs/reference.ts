// Each public name has one row, in the page that is its reference.
import assert from "node:assert/strict";
import { test } from "node:test";
import { CASE_REMEDIES, REMEDIES } from "../../src/core/rules/case-kinds.ts";
import { NOTICE_TYPES } from "../../src/core/rules/draft.ts";
import { optionsSchema } from "../../src/core/settings/options.ts";
import { ROUTES } from "../../src/edges/calls/library.ts";
import { ERROR_STATUS } from "../../src/platform/errors.ts";
import { ADAPTERS } from "../../src/providers/list.ts";
import { pageAt } from "./manual.ts";

function rowsFor(path: string, name: string): string[] {
  return pageAt(path)
    .rows.filter(({ names }) => names.includes(name))
    .map(({ text }) => text);
}

const routes = ROUTES.map(({ method, path }) => `${method} ${path}`);

const REFERENCES: [what: string, path: string, names: readonly string[]][] = [
  ["setting", "docs/configuration.md", Object.keys(optionsSchema.shape)],
  ["route", "docs/api.md", routes],
  ["notice", "docs/notices.md", NOTICE_TYPES],
  ["kind of case", "docs/cases.md", Object.keys(CASE_REMEDIES)],
  ["remedy", "docs/cases.md", REMEDIES],
  ["error", "docs/errors.md", Object.keys(ERROR_STATUS)],
];

for (const [what, path, names] of REFERENCES) {
  test(`${path} has one row for each ${what}`, () => {
    assert.deepEqual(
      names.filter((name) => rowsFor(path, name).length !== 1),
      [],
    );
  });
}

test("no row is about a route, a case or an error that doesn't exist", () => {
  const namesIn = (path: string): string[] => pageAt(path).rows.flatMap(({ names }) => names);
  const remedies: readonly string[] = REMEDIES;
  const unknown = [
    ...namesIn("docs/api.md").filter((name) => name.includes(" /v1/") && !routes.includes(name)),
    ...namesIn("docs/cases.md").filter((name) => !(name in CASE_REMEDIES || remedies.includes(name))),
    ...namesIn("docs/errors.md").filter((name) => !(name in ERROR_STATUS)),
  ];
  assert.deepEqual(unknown, []);
});

test("each error's row has its status, and each case's row its remedies", () => {
  const lacking = (path: string, name: string, words: string[]): string[] =>
    words.filter((word) => !rowsFor(path, name).join().includes(word)).map((word) => `${name}: ${word}`);
  const missing = [
    ...Object.entries(ERROR_STATUS).flatMap(([code, status]) => lacking("docs/errors.md", code, [` ${status} `])),
    ...Object.entries(CASE_REMEDIES).flatMap(([kind, remedies]) => {
      const named = remedies.filter((remedy) => remedy !== "dismiss").map((remedy) => `\`${remedy}\``);
      return lacking("docs/cases.md", kind, named);
    }),
  ];
  assert.deepEqual(missing, []);
});

test("each route's row names its scope", () => {
  const wrong = ROUTES.filter(
    ({ method, path, scope }) => !rowsFor("docs/api.md", `${method} ${path}`).join().includes(`\`${scope}\``),
  );
  assert.deepEqual(
    wrong.map(({ name }) => name),
    [],
  );
});

test("each route's row names the fields that it takes", () => {
  const GIVEN_ONCE = ["key", "cursor", "limit"];
  const { rows } = pageAt("docs/api.md");
  const missing = ROUTES.flatMap(({ method, path, takes }) => {
    const index = rows.findIndex(({ names }) => names.includes(`${method} ${path}`));
    // A row with no name of its own goes on from the one above.
    const text = `${rows[index]?.text} ${rows[index + 1]?.names.length === 0 ? rows[index + 1].text : ""}`;
    const shared = path.startsWith("/v1/reports/") ? [...GIVEN_ONCE, "from", "to", "timeZone"] : GIVEN_ONCE;
    return Object.keys(takes.shape)
      .filter((field) => !shared.includes(field) && !new RegExp(`\`${field}\\b`).test(text))
      .map((field) => `${method} ${path}: ${field}`);
  });
  assert.deepEqual(missing, []);
});

test("each provider's guide has a row for each setting of its own", async () => {
  const missing: string[] = [];
  for (const [provider, { adapter }] of Object.entries(ADAPTERS)) {
    // An adapter lists the settings that it knows when it refuses one that is like none of them.
    const refusal = await adapter()
      .then((make) => make({ "unlike any of the settings": 1 } as never))
      .catch((error) => error.message);
    const settings = /the known ones are ([^)]+)/.exec(refusal)[1].split(", ");
    for (const setting of settings.filter((name) => name !== "provider")) {
      const rows = [...rowsFor(`docs/providers/${provider}.md`, setting), ...rowsFor("docs/configuration.md", setting)];
      if (rows.length === 0) missing.push(`${provider}: ${setting}`);
    }
  }
  assert.deepEqual(missing, []);
});
