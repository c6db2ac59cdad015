import { describe, expect, test } from "vitest";
import { allRows, clip, followPages, kindOfStatus, ProviderError, rethrowAsUnsent, TokenCache } from "../../adapter.ts";

describe("followPages", () => {
  const pagesTo = (...cursors) => {
    const calls = [];
    const pages = followPages("Acme's list", async (cursor, offset) => {
      const place = calls.push([cursor, offset]) - 1;
      return { rows: [place, place], hasMore: place < cursors.length, next: cursors[place] };
    });
    return { calls, rows: allRows(pages) };
  };

  test("hands each read the last cursor and the rows so far", async () => {
    const { calls, rows } = pagesTo("a", "b");
    expect(await rows).toEqual([0, 0, 1, 1, 2, 2]);
    expect(calls.flat()).toEqual([undefined, 0, "a", 2, "b", 4]);
  });

  test.each([
    [["a", "a"], "repeats a page"],
    [["a", "b", "a"], "repeats a page"],
    [["a", null], "can't be followed"],
  ])("cursors %j fail the list, and never end it early", async (cursors, message) => {
    const failure = { kind: "unavailable", message: expect.stringContaining(message) };
    await expect(pagesTo(...cursors).rows).rejects.toMatchObject(failure);
  });
});

test("calls share a token until it is due, and a late refusal of an old one drops nothing", async () => {
  let [now, issued] = [0, 0];
  const io = { now: () => now };
  const tokens = new TokenCache(async () => ({ token: `t${++issued}`, usableMs: 100 }));
  expect(await Promise.all([tokens.get(io), tokens.get(io)])).toEqual(["t1", "t1"]);
  now = 100;
  expect(await tokens.get(io)).toBe("t2");
  tokens.forget("t1");
  expect(await tokens.get(io)).toBe("t2");
  tokens.forget("t2");
  expect(await tokens.get(io)).toBe("t3");
});

test("only the provider's own refusal is `rejected`", () => {
  const kinds = [kindOfStatus(429, true), kindOfStatus(401, true), kindOfStatus(400, true), kindOfStatus(400, false)];
  expect(kinds).toEqual(["throttled", "credentials", "rejected", "unavailable"]);
});

test.each([
  ["unavailable", "throttled"],
  ["credentials", "credentials"],
])("a step that is %s before money moves is reported as %s", async (thrown, kind) => {
  await expect(Promise.reject(new ProviderError(thrown, "no")).catch(rethrowAsUnsent)).rejects.toMatchObject({ kind });
});

test("text is never cut inside a character", () => {
  expect([clip("a😀", 2), clip("a😀", 3)]).toEqual(["a", "a😀"]);
});
