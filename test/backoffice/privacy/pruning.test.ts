import { expect, test } from "vitest";
import { DAY } from "../../../src/platform/time.ts";
import { createShop, signedIn } from "../../edges/console/support.ts";
import type { World } from "../../support/world.ts";

const withPayloads = async ({ sql }: World) =>
  (await sql("select status from paidonce.events join paidonce.event_bodies on event_id = id order by id")).map(
    ({ status }) => status,
  );

test("a finished event loses its payload after 90 days, and keeps its row and its dedupe", async () => {
  const world = await createShop();
  const { events } = world.payments;
  const order = await world.paidOrder();
  const before = (await events.list()).data;
  const [{ id }] = before;
  await world.pass(89 * DAY);
  expect((await events.get(id)).body).toContain("evt_");

  await world.pass(DAY);
  expect(await withPayloads(world)).toEqual([]);
  expect((await events.list()).data).toEqual(before);
  expect((await events.get(id)).body).toBeNull();
  await expect(events.replay(id)).rejects.toMatchObject({ code: "payload_removed" });
  const { text } = await (await signedIn(world)).send(`/console/events/${id}`);
  expect(text).toContain("removed once they are old");
  expect(text).not.toContain("/do/replay");

  await world.send(world.simulator.webhooks.raised[0].request());
  await world.settle();
  expect(await withPayloads(world)).toEqual(["duplicated"]);
  expect(await world.get(order)).toEqual(order);
});

test("pruning goes batch by batch past failed and unfinished events, and comes back for them", async () => {
  const world = await createShop({ payloadDays: 2, audit: false });
  const store = (count: number, status: string) =>
    world.sql(
      `with made as (
         insert into paidonce.events (id, account_id, key, key_is_signed, repeat, type, message, status, received_at, due_at)
         select nextval('paidonce.event_ids'), 1, '', false, true, '', '{}', $2, $3, case when $2 = 'received' then 'infinity'::timestamptz end
         from generate_series(1, $1) returning id)
       insert into paidonce.event_bodies select id, 'payload' from made`,
      [count, status, new Date(world.clock.now())],
    );
  await store(1000, "failed");
  await store(1, "received");
  await store(1500, "ok");
  await world.pass(DAY);
  await store(1, "not_applicable");
  await world.pass(DAY);
  expect(await withPayloads(world)).toEqual([...Array(1000).fill("failed"), "received", "not_applicable"]);

  await world.sql("update paidonce.events set status = 'ok' where status = 'failed'");
  const pruner = (await world.payments.workers()).find(({ name }) => name === "payloads");
  expect(await pruner?.runOnce()).toBe(0);
  await world.pass(DAY);
  expect(await withPayloads(world)).toEqual(["received"]);
});
