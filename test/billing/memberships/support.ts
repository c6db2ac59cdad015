import { expect, onTestFinished } from "vitest";
import type { Membership, MembershipInput } from "../../../src/index.ts";
import { DAY, MINUTE } from "../../../src/platform/time.ts";
import type { ProviderName } from "../../../src/providers/list.ts";
import { createWorld } from "../../support/world.ts";

const PRICE_MINOR = 7_500;

/** A shop with a member, "ada", who has saved a card. */
export async function createClub(provider: ProviderName = "stripe") {
  const world = await createWorld({ providers: [provider], reconcileDaily: false });
  const { payments, simulator, clock } = world;
  const { memberships } = payments;
  // Runs before the world's own hook closes the database.
  onTestFinished(async () => expect((await payments.audit()).violations).toEqual([]));
  let keys = 0;

  async function saveCard(customerId = "ada") {
    const order = await world.order({ customer: { id: customerId, email: "ada@example.com" } });
    simulator.pay((await world.attempt(order, { saveCard: true })).id);
    await world.settle();
    return (await payments.customers.get(customerId)).cards.at(-1).id;
  }
  const cardId = await saveCard();
  const orders = async ({ id }: Membership) => (await payments.orders.list({ reference: id })).data.reverse();

  const club = {
    ...world,
    memberships,
    cardId,
    saveCard,
    orders,
    async join(input: Partial<MembershipInput> = {}) {
      const membership = await memberships.create({
        key: `join-${++keys}`,
        customerId: "ada",
        email: "ada@example.com",
        cardId,
        amountMinor: PRICE_MINOR,
        currency: simulator.currency,
        interval: "month",
        entitlement: "pro",
        ...input,
      });
      await world.settle();
      return membership;
    },
    read: ({ id }: Membership) => memberships.get(id),
    /** Jumps to a time with nothing running meanwhile, and then does the work. */
    async goTo(time: string | null, laterMs = MINUTE) {
      await world.pass(Date.parse(time) + laterMs - clock.now());
      return club;
    },
    async renew(membership: Membership) {
      await club.goTo((await club.read(membership)).period.endsAt);
      return club.read(membership);
    },
    days: (count: number) => world.pass(count * DAY, DAY / 2),
    /** What the provider has taken for memberships, by its own books. */
    taken: () => simulator.books().flatMap(({ amountMinor }) => (amountMinor === 10_000 ? [] : amountMinor)),
    tries: async (membership: Membership) =>
      (await orders(membership)).map(({ attempts }) => attempts.filter(({ kind }) => kind === "card").length),
    hasAccess: async () => (await payments.customers.get("ada")).entitlements.some(({ active }) => active),
    told: (prefix: string) => world.heard.map(({ type }) => type).filter((type) => type.startsWith(prefix)),
    /** Copies every table, and gives the function that puts the copies back. */
    async backUp() {
      const tables = await world.sql("select tablename as name from pg_tables where schemaname = 'paidonce'");
      const each = (statement: (name: string) => string) => tables.map(({ name }) => statement(name)).join(";");
      await world.sql(
        `create schema backup; ${each((name) => `create table backup.${name} as table paidonce.${name}`)}`,
      );
      const putBack = (name: string) =>
        `delete from paidonce.${name}; insert into paidonce.${name} overriding system value table backup.${name}`;
      return () => world.sql(`set local session_replication_role = replica; ${each(putBack)}`);
    },
    async payByLink(membership: Membership, input: Parameters<typeof world.attempt>[1] = {}) {
      const { period } = await club.read(membership);
      simulator.pay((await world.attempt({ id: period.orderId }, input)).id);
      await world.settle();
    },
  };
  return club;
}
