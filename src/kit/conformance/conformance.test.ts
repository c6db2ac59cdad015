import { describe, expect, test } from "vitest";
import type { Adapter } from "../../providers/contract/adapter.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { PROVIDERS } from "../../providers/list.ts";
import { conformanceChecks } from "./index.ts";

const subjects = await Promise.all(
  Object.entries(PROVIDERS).map(async ([provider, load]) => ({
    provider,
    adapter: (await load.adapter()) as (settings: never) => Adapter,
    simulator: await load.simulator(),
  })),
);

describe.each(subjects)("$provider", (subject) => {
  for (const { name, run } of conformanceChecks(subject)) test(name, run);
});

const FLAWS: [flaw: string, caughtBy: RegExp, spoil: (sound: Adapter) => Partial<Adapter>][] = [
  [
    "turns errors into null",
    /never null/,
    (sound) => ({ lookUp: (query, io) => sound.lookUp(query, io).catch(() => null) }),
  ],
  [
    "copies the attempt id from the query",
    /never copies/,
    (sound) => ({
      async lookUp(query, io) {
        const snapshot = await sound.lookUp(query, io);
        return snapshot && { ...snapshot, attemptId: query.attemptId ?? null };
      },
    }),
  ],
  [
    "believes any webhook",
    /is refused/,
    () => ({ verify: () => ({ type: "paid", key: "1", keyIsSigned: false, subject: null }) }),
  ],
  [
    "reads only the first page",
    /over all its pages/,
    (sound) => ({
      async *listActivity(window, io) {
        for await (const page of sound.listActivity?.(window, io) ?? []) return yield page;
      },
    }),
  ],
  [
    "sends each refund under a new key",
    /refund: "lost_reply"/,
    ({ refunds }) => ({
      refunds: refunds && {
        ...refunds,
        send: (request, io) => refunds.send({ ...request, operationId: `refund-${io.now()}` }, io),
      },
    }),
  ],
  [
    "puts its key in an error",
    /never repeats a secret/,
    (sound) => ({
      lookUp: (query, io) =>
        sound
          .lookUp(query, io)
          .catch(() => Promise.reject(new ProviderError("unavailable", `${sound.secrets[0]} failed`))),
    }),
  ],
];

test.each(FLAWS)("the suite fails an adapter that %s", async (_flaw, caughtBy, spoil) => {
  const adapter = await PROVIDERS.stripe.adapter();
  const checks = conformanceChecks({
    simulator: await PROVIDERS.stripe.simulator(),
    adapter: (settings) => ({ ...adapter(settings), ...spoil(adapter(settings)) }),
  }).filter(({ name }) => caughtBy.test(name));
  expect(checks).not.toEqual([]);
  for (const { run } of checks) await expect(run()).rejects.toMatchObject({ code: "ERR_ASSERTION" });
});
