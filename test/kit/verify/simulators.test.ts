import { expect, test } from "vitest";
import { PROVIDER_NAMES, STORE_NAMES } from "../../../src/providers/list.ts";
import { createBench, ended } from "./support.ts";

const NO_DECLINE = ["payfast", "stitch", "klarna", "ikhokha"];

test.each(PROVIDER_NAMES)("%s passes all that it declares", async (name) => {
  const { run, said } = await createBench(name);
  const recording = await run();
  expect(ended(recording, "failed")).toEqual({});
  expect(Object.keys(ended(recording, "not_tried"))).toEqual([
    ...(name === "klarna" ? ["fee", "activity list"] : []),
    ...(NO_DECLINE.includes(name) ? ["decline"] : []),
  ]);
  expect(said).toEqual([]);
});

test.each(PROVIDER_NAMES)("%s needs no public address", async (name) => {
  const recording = await (await createBench(name, { webhooks: false })).run();
  expect(ended(recording, "failed")).toEqual({});
  expect(ended(recording, "passed")).toHaveProperty("order");
  expect(ended(recording, "passed")).not.toHaveProperty("webhook");
});

test.each(STORE_NAMES)("%s passes with a sandbox purchase", async (name) => {
  const { run, simulator } = await createBench(name);
  const customerId = crypto.randomUUID();
  const recording = await run({ purchase: { customerId, proof: simulator.proof(simulator.buy({ customerId })) } });
  expect(ended(recording, "failed")).toEqual({});
  expect(Object.keys(ended(recording, "passed"))).toEqual(expect.arrayContaining(["purchase", "access", "webhook"]));
});

test.each([...PROVIDER_NAMES, ...STORE_NAMES])("%s is refused with live keys, before any call", async (name) => {
  const { run, simulator } = await createBench(name, { mode: "live" });
  await expect(run()).rejects.toThrow(/is a live account/);
  expect(simulator.calls).toEqual([]);
});

test("a live client that the config calls a test one is refused", async () => {
  const { run } = await createBench("stitch", { mode: "live", settings: { mode: "test" } });
  await expect(run()).rejects.toThrow(/clientId/);
});

test("unattended, it leaves out what needs a person and claims nothing of it", async () => {
  const { run, said } = await createBench("paystack");
  const recording = await run({ byHand: true, unattended: true });
  expect(Object.keys(ended(recording, "passed"))).toEqual(["credentials", "permissions", "checkout", "widget"]);
  expect([ended(recording, "failed"), said]).toEqual([{}, []]);
});
