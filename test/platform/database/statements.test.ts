import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAst } from "vitest/node";
import { LEASE_MS } from "../../../src/platform/database/queue.ts";

const ROOT = join(import.meta.dirname, "../../../src");

const LOCKS = /\bfor (no key update|update|share)\b|pg_advisory/;

/** Every string and template in a file, on one line, with the code of what is spliced into it. */
function literalsIn(file) {
  const source = readFileSync(join(ROOT, file), "utf8");
  if (!LOCKS.test(source)) return [];
  const code = ({ start, end }) => source.slice(start, end);
  const visit = (node) => {
    if (node === null || typeof node !== "object") return [];
    if (node.type !== "TemplateLiteral" && node.type !== "Literal") return Object.values(node).flatMap(visit);
    const text = code(node).slice(1, -1).replace(/\s+/g, " ").trim();
    return [{ file, text, splices: (node.expressions ?? []).map(code) }];
  };
  return visit(parseAst(source, { lang: "ts" }));
}

const locks = globSync("**/*.ts", { cwd: ROOT, exclude: ["**/*.test.ts", "providers/**"] })
  .flatMap(literalsIn)
  .filter(({ text }) => LOCKS.test(text));

const claims = locks.filter(({ text }) => text.includes("t.tries + 1"));

/** Lists of columns, and named values. None of them hides a table, a condition, an order or a lock. */
const MAY_BE_SPLICED = [
  /^(\w+\.fields|\w*FIELDS)$/,
  /^(timestamp|instant|attemptJson|\w+Bytes)\("[^"]+"\)$/,
  /^(SHOP|SHOP_CONFIRMATION|DUPLICATE_HOURS|ATTENDED_ACCOUNTS)$/,
];

test("every statement that takes a lock is written whole", () => {
  // The queue renews leases with one statement for every table.
  const own = locks.filter(({ file }) => file !== "platform/database/queue.ts");
  expect(own.length).toBeGreaterThan(claims.length);
  for (const { file, text, splices } of own) {
    expect.soft(text, file).toMatch(/^(select|update|with) /);
    expect
      .soft(
        splices.filter((code) => !MAY_BE_SPLICED.some((kind) => kind.test(code))),
        file,
      )
      .toEqual([]);
  }
});

test("every claim takes the same lease, on the oldest due rows that nobody holds", () => {
  expect(claims.length).toBeGreaterThanOrEqual(16);
  for (const { file, text } of claims) {
    const table = /update (paidonce\.\w+) t/.exec(text)?.[1];
    for (const part of [
      `update ${table} t set lease = (select nextval('paidonce.stamps')),`,
      `leased_until = $1::timestamptz + interval '${LEASE_MS / 1000} s', tries = t.tries + 1 where t.id = any(array(`,
      `from ${table} t where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1)`,
      "order by t.due_at limit $2 for no key update skip locked)",
      "returning t.id, t.lease, t.tries",
    ])
      expect.soft(text, file).toContain(part);
    expect.soft(new Set(text.match(/interval '[^']+'/g)).size, file).toBe(1);
  }
});
