import { SHOP } from "../../../core/records/notices.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import type { StoreName } from "../../../providers/list.ts";
import type { StoreProduct, StoreSimulator } from "../../../providers/simulator-kit/store.ts";
import { noFaults } from "../../../providers/simulator-kit/world.ts";
import type { Drill } from "../drill.ts";
import { DrillRun, type DrillSetup } from "../run.ts";

export type StoreDrill = Drill<StoreRun>;

/** Someone who uses the app, and what the app attaches to their purchases. */
export interface User {
  id: string;
  token: string;
}

/** A drill's run at a store, where nobody checks out and access takes the place of a shipment. */
export class StoreRun extends DrillRun<StoreName, StoreSimulator> {
  readonly users: User[] = [];

  constructor(provider: StoreName, setup: DrillSetup) {
    super(provider, setup.sandbox.stores[provider], setup);
  }

  /** A store's case may belong to no order, so every case that the drill opened counts. */
  override async around(steps: () => Promise<void>): Promise<void> {
    const earlier = new Set((await this.sandbox.openCases()).map(({ id }) => id));
    await steps().finally(() => this.#endSubscriptions());
    const opened = (await this.sandbox.openCases()).flatMap(({ id, summary }) => (earlier.has(id) ? [] : summary));
    this.expect("No case is left open", opened, []);
  }

  async newUser(): Promise<User> {
    const { id } = this.newCustomer();
    const user = { id, ...(await this.payments.purchases.accountToken(id)) };
    this.users.push(user);
    return user;
  }

  /** We have not heard of it yet. A store that relays others knows its users by our own ids. */
  buy(user: User, product: StoreProduct = "monthly"): string {
    this.say(`A user buys "${product}" in the app, through ${this.adapter.label}.`);
    return this.simulator.buy({ customerId: this.#nameAtStore(user), product });
  }

  handIn(user: User, proof: string): Promise<unknown> {
    return this.payments.purchases.check({ account: this.provider, customerId: user.id, proof });
  }

  async orderIdsOf({ id }: User): Promise<string[]> {
    const rows = await this.sandbox.sql<{ id: string }>("select id from paidonce.orders where customer_id = $1", [id]);
    return rows.map((row) => row.id);
  }

  async expectAccess(user: User, names: string[]): Promise<void> {
    const { entitlements } = await this.payments.customers.get(user.id);
    const active = entitlements.flatMap(({ name, active }) => (active ? name : [])).sort();
    this.expect(`The user has ${names.length > 0 ? `access to ${names.join(" and ")}` : "no access"}`, active, names);
  }

  /** Compares each transaction in the store's books with our orders. */
  async expectPayments(user: User, count: number): Promise<void> {
    const bought = this.simulator.purchases().filter(({ customerId }) => customerId === this.#nameAtStore(user));
    const transactions = bought.flatMap((purchase) => purchase.transactions);
    const theirs = transactions.map(({ id, amountMinor, refundedAt }) => [
      id,
      amountMinor,
      refundedAt ? amountMinor : 0,
    ]);
    const orders = await Promise.all((await this.orderIdsOf(user)).map((id) => this.sandbox.get({ id })));
    const ours = orders.flatMap(({ payments, refundedMinor }) =>
      payments.map(({ providerReference, amountMinor }) => [providerReference, amountMinor, refundedMinor]),
    );
    const total = this.money(sumOf(transactions, ({ amountMinor }) => amountMinor));
    this.expect(
      `${this.adapter.label}'s books and ours hold the same ${count} payment(s), of ${total} in all`,
      [ours.length, ours.sort()],
      [count, theirs.sort()],
    );
  }

  /** All that the shop has been told about this user's access, in order. */
  async expectNotices(user: User, types: ("access.started" | "access.ended")[]): Promise<void> {
    // From the database, since another process may have delivered them.
    const heard = await this.sandbox.sql<{ type: string }>(
      `select type from paidonce.notices where type like 'access.%' and destination = $1 and status = 'delivered'
       and body::json #>> '{data,customerId}' = $2 order by sequence`,
      [SHOP, user.id],
    );
    const claim =
      types.length > 0 ? `The shop heard ${types.join(", then ")}, and no more` : "The shop heard of no access";
    this.expect(
      claim,
      heard.map(({ type }) => type),
      types,
    );
  }

  /** The ending that most store drills must reach. */
  async expectSubscribed(user: User, payments = 1): Promise<void> {
    await this.expectAccess(user, ["pro"]);
    await this.expectPayments(user, payments);
    await this.expectNotices(user, ["access.started"]);
  }

  /** Otherwise they would renew in the middle of later drills. */
  async #endSubscriptions(): Promise<void> {
    Object.assign(this.simulator.faults, noFaults());
    for (const { reference } of this.simulator.purchases()) this.simulator.expire(reference);
    await this.sandbox.settle();
    for (const user of this.users) this.orderIds.push(...(await this.orderIdsOf(user)));
  }

  #nameAtStore({ id, token }: User): string {
    return this.adapter.purchases?.relays ? id : token;
  }
}
