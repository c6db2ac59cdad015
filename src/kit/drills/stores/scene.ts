import { SHOP } from "../../../core/records/notices.ts";
import { required } from "../../../platform/collections.ts";
import { describeAmount, sumOf } from "../../../platform/money/amounts.ts";
import type { Adapter } from "../../../providers/contract/adapter.ts";
import type { StoreName } from "../../../providers/list.ts";
import type { Webhook } from "../../../providers/simulator-kit/simulator.ts";
import type { StoreProduct, StoreSimulator } from "../../../providers/simulator-kit/store.ts";
import type { Sandbox } from "../../testing/sandbox.ts";
import type { Drill } from "../drill.ts";
import type { Scene } from "../scene.ts";

/** A drill for a store, where nobody checks out and access takes the place of a shipment. */
export interface StoreDrill extends Pick<Drill, "name" | "title" | "lesson"> {
  play(app: StoreScene): Promise<void>;
}

/** Someone who uses the app, and what the app attaches to their purchases. */
export interface User {
  id: string;
  token: string;
}

/** The moves that store drills share, over the scene that records them. */
export class StoreScene {
  readonly scene: Scene;
  readonly stage: Sandbox;
  readonly name: StoreName;
  readonly store: StoreSimulator;
  readonly adapter: Adapter;
  readonly users: User[] = [];

  constructor(scene: Scene, name: StoreName) {
    this.scene = scene;
    this.stage = scene.stage;
    this.name = name;
    this.store = scene.stage.stores[name];
    this.adapter = required(scene.stage.accounts[name], "the account");
  }

  async newUser(): Promise<User> {
    const { id } = this.scene.newCustomer();
    const user = { id, ...(await this.stage.payments.purchases.accountToken(id)) };
    this.users.push(user);
    return user;
  }

  /** We have not heard of it yet. A store that relays others knows its users by our own ids. */
  buy(user: User, product: StoreProduct = "monthly"): string {
    this.scene.say(`A user buys "${product}" in the app, through ${this.adapter.label}.`);
    return this.store.buy({ customerId: this.#nameAtStore(user), product });
  }

  holdWebhooks(): Webhook[] {
    return this.scene.holdWebhooks(this.store);
  }

  handIn(user: User, proof: string): Promise<unknown> {
    return this.stage.payments.purchases.check({ account: this.name, customerId: user.id, proof });
  }

  async countEvents(): Promise<number> {
    return (await this.stage.sql("select from paidonce.events")).length;
  }

  async orderIdsOf({ id }: User): Promise<string[]> {
    const rows = await this.stage.sql<{ id: string }>("select id from paidonce.orders where customer_id = $1", [id]);
    return rows.map((row) => row.id);
  }

  async expectAccess(user: User, names: string[]): Promise<void> {
    const { entitlements } = await this.stage.payments.customers.get(user.id);
    const active = entitlements.flatMap(({ name, active }) => (active ? name : [])).sort();
    this.scene.expect(
      `The user has ${names.length > 0 ? `access to ${names.join(" and ")}` : "no access"}`,
      active,
      names,
    );
  }

  /** Compares each transaction in the store's books with our orders. */
  async expectPayments(user: User, count: number): Promise<void> {
    const bought = this.store.purchases().filter(({ customerId }) => customerId === this.#nameAtStore(user));
    const transactions = bought.flatMap((purchase) => purchase.transactions);
    const theirs = transactions.map(({ id, amountMinor, refundedAt }) => [
      id,
      amountMinor,
      refundedAt ? amountMinor : 0,
    ]);
    const orders = await Promise.all((await this.orderIdsOf(user)).map((id) => this.stage.get({ id })));
    const ours = orders.flatMap(({ payments, refundedMinor }) =>
      payments.map(({ providerReference, amountMinor }) => [providerReference, amountMinor, refundedMinor]),
    );
    const total = describeAmount(
      sumOf(transactions, ({ amountMinor }) => amountMinor),
      this.store.currency,
    );
    this.scene.expect(
      `${this.adapter.label}'s books and ours hold the same ${count} payment(s), of ${total} in all`,
      [ours.length, ours.sort()],
      [count, theirs.sort()],
    );
  }

  /** All that the shop has been told about this user's access, in order. */
  async expectNotices(user: User, types: ("access.started" | "access.ended")[]): Promise<void> {
    // From the database, since another process may have delivered them.
    const heard = await this.stage.sql<{ type: string }>(
      `select type from paidonce.notices where type like 'access.%' and destination = $1 and status = 'delivered'
       and body::json #>> '{data,customerId}' = $2 order by sequence`,
      [SHOP, user.id],
    );
    const claim =
      types.length > 0 ? `The shop heard ${types.join(", then ")}, and no more` : "The shop heard of no access";
    this.scene.expect(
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

  #nameAtStore({ id, token }: User): string {
    return this.adapter.purchases?.relays ? id : token;
  }
}
