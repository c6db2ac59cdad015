import { expect, test } from "vitest";
import { createWorld } from "../../support/world.ts";

test("buyers come back to one address, and each reaches only their own order", async () => {
  const world = await createWorld({ providers: ["stitch"] });
  world.dropWebhooks();
  const [ours, theirs] = [await world.checkout(), await world.checkout()];
  const [url, other] = [ours, theirs].map(({ result }) => new URL(result.browserReturn.url));
  expect([url.pathname, other.pathname]).toEqual(["/pay/return", "/pay/return"]);

  for (const id of [null, "", "\0", other.searchParams.get("id")]) {
    const guess = new URL(url);
    if (id === null) guess.searchParams.delete("id");
    else guess.searchParams.set("id", id);
    const { status, headers, body } = await world.send({ method: "GET", url: guess.href });
    expect([status, headers.location]).toEqual([404, undefined]);
    expect(body).toContain("pay again");
  }
  expect((await world.get(ours.order)).status).toBe("pending");

  expect((await world.comeBack(ours)).headers.location).toContain(ours.order.payUrl);
  expect([(await world.get(ours.order)).status, (await world.get(theirs.order)).status]).toEqual([
    "confirmed",
    "pending",
  ]);
});
