import { expect, test } from "vitest";
import { systemNetwork } from "../../../src/platform/network.ts";
import { HOUR } from "../../../src/platform/time.ts";
import { installation } from "../../cli/support.ts";
import { API_KEY } from "../../support/world.ts";
import { createShop, hiddenOf, signedIn } from "./support.ts";

const note = "The dashboard shows the loss.";

const DOORS = {
  async console(world, id) {
    const { send } = await signedIn(world);
    expect((await send(`/console/cases/${id}`)).text).toContain("Record that we lost");
    const path = `/console/do/remedy?id=${id}&remedy=record_lost`;
    const review = await send(path, { ...hiddenOf(await send(path)), note });
    expect((await send(path, hiddenOf(review))).status).toBe(303);
  },
  async API(world, id) {
    const headers = { authorization: `Bearer ${API_KEY}`, "content-type": "application/json" };
    const post = (body) =>
      world.send({ method: "POST", url: `${world.url}/v1/cases/${id}/resolve`, headers, body: JSON.stringify(body) });
    expect((await post({ remedy: "record_lost" })).body).toContain("Say what you found");
    expect((await post({ remedy: "record_lost", note })).status).toBe(200);
  },
  async "command line"(world, id) {
    await installation([world.simulator], world.database).json("cases", "resolve", id, "record_lost", "--note", note);
  },
};

test.each(Object.keys(DOORS))("an archived dispute is recorded as lost through the %s", async (door) => {
  const world = await createShop({
    providers: ["paystack"],
    async network(request, timeoutMs) {
      const response = await systemNetwork(request, timeoutMs);
      return { ...response, body: response.body.replaceAll("awaiting-merchant-feedback", "archived") };
    },
  });
  const order = await world.paidOrder();
  world.simulator.dispute(order.payments[0].providerReference, 4000);
  await world.settle();
  const [found] = await world.openCases();
  expect(found.kind).toBe("dispute_unclear");
  await DOORS[door](world, found.id);
  await world.pass(3 * HOUR);
  expect(await world.get(order)).toMatchObject({ disputedMinor: 4000, disputes: [{ status: "lost" }] });
  expect(await world.openCases()).toEqual([]);
});
