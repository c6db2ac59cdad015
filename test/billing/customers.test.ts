import { expect, test } from "vitest";
import { DAY, MINUTE } from "../../src/platform/time.ts";
import { createMailWorld } from "../flows/mail/support.ts";
import { createClub } from "./memberships/support.ts";

const ADA = { name: "Ada Ltd", email: "ada@example.com", address: "1 Mill Lane\nLeeds", taxId: "GB123456789" };
const NOTHING = { name: null, email: null, address: null, taxId: null };

test("details are changed one at a time, cleared by null, and checked", async () => {
  const { customers } = (await createMailWorld()).world.payments;
  expect(await customers.get("ada")).toMatchObject(NOTHING);
  await Promise.all(Object.entries(ADA).map(([field, value]) => customers.update("ada", { [field]: value })));
  expect(await customers.get("ada")).toMatchObject(ADA);
  expect(await customers.update("ada", { taxId: null, name: undefined })).toMatchObject({ ...ADA, taxId: null });
  await expect(customers.update("ada", { name: "Ada\r\nBcc: x" })).rejects.toThrow("one line");
  await expect(customers.update("ada", { email: "a@b, c@d" })).rejects.toThrow("one email address");
  expect((await customers.list()).data).toMatchObject([{ id: "ada", email: ADA.email }]);
});

test("later mail follows a new address, unless a later order names its own", async () => {
  const { world, inbox } = await createMailWorld();
  const { customers, memberships } = world.payments;
  const recipientsOnPaying = async (order) => {
    inbox.length = 0;
    world.simulator.pay((await world.attempt(order)).id);
    await world.settle();
    return inbox.flatMap(({ recipients }) => recipients);
  };
  const older = await world.order({ customer: { id: "ada", email: "old@example.com" } });
  const plan = { amountMinor: 900, currency: "USD", interval: "month", entitlement: "pro", trialDays: 1 } as const;
  const { id } = await memberships.create({ key: "k", customerId: "ada", email: "old@example.com", ...plan });
  await customers.update("ada", { email: "new@example.com" });
  await world.pass(DAY + MINUTE);

  expect(await recipientsOnPaying(older)).toEqual(["new@example.com"]);
  expect(await recipientsOnPaying({ id: (await memberships.get(id)).period.orderId })).toEqual(["new@example.com"]);
  const bare = { key: "bare", customer: { id: "ada" } };
  expect(await recipientsOnPaying(await world.order(bare))).toEqual(["new@example.com"]);
  const colleague = await world.order({ customer: { id: "ada", email: "bob@example.com" } });
  expect(await recipientsOnPaying(colleague)).toEqual(["bob@example.com"]);
  await customers.update("ada", { email: "newer@example.com" });
  expect((await world.order(bare)).status).toBe("confirmed");
});

test.each([{ customerId: "ada" }, { email: "ADA@example.com" }])("erasing %o takes the details", async (who) => {
  const { customers } = (await createMailWorld()).world.payments;
  await customers.update("ada", ADA);
  await customers.update("bob", { name: "Bob" });
  await customers.erase(who);
  expect(await customers.get("ada")).toMatchObject(NOTHING);
  expect((await customers.get("bob")).name).toBe("Bob");
});

test("`can` agrees with the entitlements through a period, its grace and its end", async () => {
  const club = await createClub();
  const { customers } = club.payments;
  const answers = async () => [await customers.can("ada", "pro"), await club.hasAccess()];
  expect(await answers()).toEqual([false, false]);
  const membership = await club.join();
  expect(await answers()).toEqual([true, true]);
  expect([await customers.can("ada", "gold"), await customers.can("bob", "pro")]).toEqual([false, false]);
  await customers.removeCard("ada", club.cardId);
  await club.renew(membership);
  expect(await answers()).toEqual([true, true]);
  await club.pass(7 * DAY);
  expect(await answers()).toEqual([false, false]);
});
