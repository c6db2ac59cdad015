import { isDeepStrictEqual } from "node:util";
import type { Order } from "../../core/shapes/orders.ts";
import type { Payments } from "../../edges/create-payments.ts";
import type { OrderInput } from "../../flows/orders/create.ts";
import { allFinished, required } from "../../platform/collections.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import type { NetworkRequest } from "../../platform/network.ts";
import { systemRandom } from "../../platform/random.ts";
import { MINUTE } from "../../platform/time.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import type { Simulator, Webhook } from "../../providers/simulator-kit/simulator.ts";
import type { Sandbox } from "../testing/sandbox.ts";
import { shipmentsOf } from "./sandbox.ts";

/** Something that was done, or something that was checked. */
export interface Step {
  kind: "did" | "held" | "broke";
  text: string;
}

/** Where a drill is played. */
export interface DrillSetup {
  sandbox: Sandbox;
  /** Fields for the next order, such as those that the shop's handlers read. */
  nextOrder?(): Partial<OrderInput>;
  /** The file that the shop's code came from, for a drill that starts another process. */
  configFile?: string;
}

/** How many copies of the webhooks arrive at once in a race. */
export const RACING_COPIES = 50;

type Simulated = Pick<Simulator, "currency" | "faults" | "settings">;

/** One run of a drill: the steps that gateways' and stores' drills share, and the record of what happened. */
export abstract class DrillRun<Name extends string = string, Provider extends Simulated = Simulated> {
  readonly provider: Name;
  readonly setup: DrillSetup;
  readonly sandbox: Sandbox;
  readonly payments: Payments;
  readonly simulator: Provider;
  readonly adapter: Adapter;
  readonly steps: Step[] = [];
  readonly orderIds: string[] = [];
  /** Reported in place of the lesson, where a limit of the provider led to another safe ending. */
  caveat: string | undefined;
  /** From here on, the shop has had its notices before. */
  isRepeating = false;

  constructor(provider: Name, simulator: Provider, setup: DrillSetup) {
    this.provider = provider;
    this.simulator = simulator;
    this.setup = setup;
    this.sandbox = setup.sandbox;
    this.payments = setup.sandbox.payments;
    this.adapter = required(setup.sandbox.accounts[provider], "the account");
  }

  /** Runs a drill's steps. A subclass adds what must come before or after every drill. */
  around(steps: () => Promise<void>): Promise<void> {
    return steps();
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

  /** Lets time pass in four steps, so that work which waits for other work gets its turn. */
  wait(ms = 2 * MINUTE): Promise<void> {
    return this.sandbox.pass(ms, Math.ceil(ms / 4));
  }

  /** From now on the provider sends nothing by itself. The list fills with what it would have sent. */
  holdWebhooks(): Webhook[] {
    const held: Webhook[] = [];
    this.simulator.faults.webhook = (webhook) => {
      held.push(webhook);
      return { copies: 0, delayMs: 0 };
    };
    return held;
  }

  /** Delivers one after another, with the work of each done before the next. */
  async deliver(webhooks: Webhook[]): Promise<void> {
    for (const webhook of webhooks) {
      const { status } = await this.sandbox.send(webhook.request());
      if (status !== 200) throw new Error(`A ${webhook.type} webhook was answered with ${status}.`);
      await this.sandbox.settle();
    }
  }

  /** Sends many copies at once, with workers running, beside the calls that `rivals` starts. Gives how many got a 200. */
  async race(webhooks: Webhook[], rivals: () => Promise<unknown>[]): Promise<number> {
    const copies = Array.from({ length: RACING_COPIES }, (_, index) => webhooks[index % webhooks.length] ?? []).flat();
    const sending = copies.map(async (webhook, index) => {
      const { status } = await this.sandbox.send(webhook.request());
      if (index % 10 === 0) await this.payments.runOnce();
      return status;
    });
    await allFinished<unknown>([...sending, ...rivals()]);
    await this.sandbox.settle();
    return (await Promise.all(sending)).filter((status) => status === 200).length;
  }

  expectAllCopiesLogged(taken: number, logged: number): void {
    this.expect(
      `All ${RACING_COPIES} are answered with 200 and logged`,
      [taken, logged],
      [RACING_COPIES, RACING_COPIES],
    );
  }

  /** Gives the distinct statuses of the answers, and how many rows the gateway log gained. */
  async sendForged(requests: NetworkRequest[]): Promise<{ statuses: number[]; logged: number }> {
    const before = await this.countEvents();
    const answers = await Promise.all(requests.map(this.sandbox.send));
    return { statuses: [...new Set(answers.map(({ status }) => status))], logged: (await this.countEvents()) - before };
  }

  async countEvents(): Promise<number> {
    return (await this.sandbox.sql("select from paidonce.events")).length;
  }

  async expectShipments({ id }: Order, count: 0 | 1): Promise<void> {
    const claim = count === 1 ? "The order shipped once" : "Nothing has shipped";
    this.expect(claim, (await shipmentsOf(this.sandbox, [id])).length, count);
  }
}
