import { isDeepStrictEqual } from "node:util";
import type { CaseKind, Remedy } from "../../core/rules/case-kinds.ts";
import type { Case, Order, Payment } from "../../core/shapes/orders.ts";
import type { Payments } from "../../edges/create-payments.ts";
import type { AttemptInput } from "../../flows/attempts/start.ts";
import type { OrderInput } from "../../flows/orders/create.ts";
import { required } from "../../platform/collections.ts";
import { describeAmount, sumOf } from "../../platform/money/amounts.ts";
import { systemRandom } from "../../platform/random.ts";
import { MINUTE } from "../../platform/time.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import type { ProviderName } from "../../providers/list.ts";
import type { BookedPayment, PayOptions, Simulator, Webhook } from "../../providers/simulator-kit/simulator.ts";
import type { Purchase } from "../testing/helpers.ts";
import type { Sandbox } from "../testing/sandbox.ts";
import { shipmentsOf } from "./stage.ts";

/** Something that was done, or something that was checked. */
export interface Step {
  kind: "did" | "held" | "broke";
  text: string;
}

/** Where a drill is played. */
export interface Setting {
  stage: Sandbox;
  provider: ProviderName;
  /** Fields for the next order, such as those that the shop's handlers read. */
  nextOrder?(): Partial<OrderInput>;
  /** The file that the shop's code came from, for a drill that starts another process. */
  configFile?: string;
}

/** One playing of a drill: its cast, the moves that drills share, and the record of what happened. */
export class Scene {
  readonly setting: Setting;
  readonly stage: Sandbox;
  readonly payments: Payments;
  readonly simulator: Simulator;
  readonly adapter: Adapter;
  readonly steps: Step[] = [];
  readonly orderIds: string[] = [];
  /** Reported in place of the lesson, where a limit of the provider led to another safe ending. */
  caveat: string | undefined;
  /** From here on, the shop has had its notices before. */
  isRepeating = false;

  constructor(setting: Setting) {
    this.setting = setting;
    this.stage = setting.stage;
    this.payments = setting.stage.payments;
    this.simulator = setting.stage.simulators[setting.provider];
    this.adapter = required(setting.stage.accounts[setting.provider], "the account");
  }

  say(text: string): void {
    this.steps.push({ kind: "did", text });
  }

  /** A claim that doesn't hold ends the drill. */
  expect(claim: string, found: unknown, wanted: unknown = true): void {
    if (!isDeepStrictEqual(found, wanted)) {
      throw new Error(`Expected "${claim}" (${JSON.stringify(wanted)}), but found ${JSON.stringify(found)}.`);
    }
    this.steps.push({ kind: "held", text: claim });
  }

  money(amountMinor: number): string {
    return describeAmount(amountMinor, this.simulator.currency);
  }

  newCustomer(): { id: string; email: string } {
    return { id: `customer-${systemRandom(8)}`, email: "buyer@example.com" };
  }

  async order(input: Partial<OrderInput> = {}): Promise<Order> {
    const { currency } = this.simulator;
    const order = await this.stage.order({ currency, ...this.setting.nextOrder?.(), ...input });
    this.orderIds.push(order.id);
    return order;
  }

  pay(order: Order, options?: PayOptions, input?: AttemptInput): Promise<Purchase> {
    return this.stage.pay(order, options, { account: this.setting.provider, ...input });
  }

  /** A new order that the buyer has paid. We have not heard of it yet. */
  async checkout(input?: Partial<OrderInput>): Promise<Purchase> {
    const purchase = await this.pay(await this.order(input));
    this.say(`A buyer pays ${this.money(purchase.order.amountMinor)} at ${this.adapter.label}.`);
    return purchase;
  }

  /** A new order that is paid and shipped, with nothing having gone wrong. */
  async shippedOrder(): Promise<{ order: Order; payment: Payment }> {
    const purchase = await this.checkout();
    await this.stage.comeBack(purchase);
    await this.stage.settle();
    const order = await this.expectPaidOnce(purchase.order);
    return { order, payment: required(order.payments[0], "the payment") };
  }

  /** Lets time pass in four steps, so that work which waits for other work gets its turn. */
  wait(ms = 2 * MINUTE): Promise<void> {
    return this.stage.pass(ms, Math.ceil(ms / 4));
  }

  /** From now on the provider sends nothing by itself. The list fills with what it would have sent. */
  holdWebhooks({ faults }: Pick<Simulator, "faults"> = this.simulator): Webhook[] {
    const held: Webhook[] = [];
    faults.webhook = (webhook) => {
      held.push(webhook);
      return { copies: 0, delayMs: 0 };
    };
    return held;
  }

  /** Delivers one after another, with the work of each done before the next. */
  async deliver(webhooks: Webhook[]): Promise<void> {
    for (const webhook of webhooks) {
      const { status } = await this.stage.send(webhook.request());
      if (status !== 200) throw new Error(`A ${webhook.type} webhook was answered with ${status}.`);
      await this.stage.settle();
    }
  }

  /** What the provider's own books hold for the order. */
  charges({ attempts }: Order): BookedPayment[] {
    return this.simulator.books().filter(({ attemptId }) => attempts.some(({ id }) => id === attemptId));
  }

  async openCases({ id }: Order): Promise<Case[]> {
    return (await this.stage.openCases()).filter(({ orderId }) => orderId === id);
  }

  /** The order's only open case. */
  async expectCase(order: Order, kind: CaseKind): Promise<Case> {
    const cases = await this.openCases(order);
    const kinds = cases.map((each) => each.kind);
    this.expect(`A ${kind} case is open`, kinds, [kind]);
    return required(cases[0], "The case");
  }

  async remedy({ id }: Case, remedy: Remedy, note?: string): Promise<void> {
    await this.payments.cases.resolve(id, { remedy, note }, { actor: "operator" });
    await this.stage.settle();
    this.say(`An operator picks the case's remedy "${remedy}".`);
  }

  async expectShipments({ id }: Order, count: 0 | 1): Promise<void> {
    const claim = count === 1 ? "The order shipped once" : "Nothing has shipped";
    this.expect(claim, (await shipmentsOf(this.stage, [id])).length, count);
  }

  /** The ending that most drills must reach. Money that is only reserved is billed first, as at invoicing. */
  async expectPaidOnce(given: Order): Promise<Order> {
    if ((await this.stage.get(given)).reservedMinor > 0) {
      await this.payments.orders.capture(given.id, { key: "invoice" });
      await this.stage.settle();
    }
    const order = await this.stage.get(given);
    const charges = this.charges(order);
    const theirs = { charges: charges.length, sumMinor: sumOf(charges, ({ amountMinor }) => amountMinor) };
    const ours = order.payments.filter(({ source }) => source === "provider");
    const once = { charges: 1, sumMinor: order.dueMinor };
    this.expect(
      `${this.adapter.label}'s books and ours each hold one payment of ${this.money(order.dueMinor)}`,
      { theirs, ours: { charges: ours.length, sumMinor: order.paidMinor } },
      { theirs: once, ours: once },
    );
    await this.expectShipments(order, 1);
    return order;
  }
}
