import type { CaseKind, Remedy } from "../../../core/rules/case-kinds.ts";
import type { Case, Order, Payment } from "../../../core/shapes/orders.ts";
import type { AttemptInput } from "../../../flows/attempts/start.ts";
import type { OrderInput } from "../../../flows/orders/create.ts";
import { required } from "../../../platform/collections.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import type { ProviderName } from "../../../providers/list.ts";
import type { BookedPayment, PayOptions, Simulator } from "../../../providers/simulator-kit/simulator.ts";
import type { Purchase } from "../../testing/helpers.ts";
import { DrillRun, type DrillSetup } from "../run.ts";

/** A drill's run at a gateway, where buyers check out and orders ship. */
export class GatewayRun extends DrillRun<ProviderName, Simulator> {
  constructor(provider: ProviderName, setup: DrillSetup) {
    super(provider, setup.sandbox.simulators[provider], setup);
  }

  async order(input: Partial<OrderInput> = {}): Promise<Order> {
    const { currency } = this.simulator;
    const order = await this.sandbox.order({ currency, ...this.setup.nextOrder?.(), ...input });
    this.orderIds.push(order.id);
    return order;
  }

  pay(order: Order, options?: PayOptions, input?: AttemptInput): Promise<Purchase> {
    return this.sandbox.pay(order, options, { account: this.provider, ...input });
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
    await this.sandbox.comeBack(purchase);
    await this.sandbox.settle();
    const order = await this.expectPaidOnce(purchase.order);
    return { order, payment: required(order.payments[0], "the payment") };
  }

  /** What the provider's own books hold for the order. */
  charges({ attempts }: Order): BookedPayment[] {
    return this.simulator.books().filter(({ attemptId }) => attempts.some(({ id }) => id === attemptId));
  }

  async openCases({ id }: Order): Promise<Case[]> {
    return (await this.sandbox.openCases()).filter(({ orderId }) => orderId === id);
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
    await this.sandbox.settle();
    this.say(`An operator picks the case's remedy "${remedy}".`);
  }

  /** The ending that most drills must reach. Money that is only reserved is billed first, as at invoicing. */
  async expectPaidOnce(given: Order): Promise<Order> {
    if ((await this.sandbox.get(given)).reservedMinor > 0) {
      await this.payments.orders.capture(given.id, { key: "invoice" });
      await this.sandbox.settle();
    }
    const order = await this.sandbox.get(given);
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
