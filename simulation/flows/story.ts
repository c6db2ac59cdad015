import { type AttemptInput, type Order, type OrderInput, PaidonceError, type Payments } from "../../src/index.ts";
import { SECOND } from "../../src/platform/time.ts";
import type { CheckoutAction } from "../../src/providers/adapter.ts";
import type { PayOptions, PayResult } from "../../src/simulators/simulator.ts";
import type { Sale } from "../judge/journal.ts";
import type { Account } from "../stage/account.ts";
import type { Dice } from "../stage/dice.ts";
import { NoAnswer } from "../stage/process.ts";
import type { World } from "../stage/world.ts";

type Action<Result> = (payments: Payments) => Promise<Result>;

/** Whoever is told that the provider is down gives up after this many tries. */
const PROVIDER_TRIES = 3;

/** Calls the library as a careful shop does: the same call again until it is answered. Gives null for a refusal. */
export async function call<Result>(
  world: World,
  about: string,
  what: string,
  action: Action<Result>,
): Promise<Result | null> {
  for (let tries = 1; ; tries++) {
    try {
      const result = await (world.anyProcess()?.serve(action) ?? Promise.reject(new NoAnswer("no process is up")));
      world.history.note(about, `${what}: done`);
      return result;
    } catch (error) {
      if (
        !(error instanceof NoAnswer || error instanceof PaidonceError) ||
        ("code" in error && error.code === "invalid_request")
      ) {
        world.history.surprise(about, `${what} threw: ${(error as Error).stack}`);
        return null;
      }
      world.history.note(about, `${what}: ${error.message}`);
      if (error instanceof PaidonceError) {
        if (error.status < 500 || (error.code === "provider_unavailable" && tries >= PROVIDER_TRIES)) return null;
      }
    }
    await (tries === 1 ? world.scheduler.clock().sleep((world.dice.chance(0.1) ? 1 : 25) * SECOND) : world.wait(1));
  }
}

/** An order that exists. */
export interface Purchase extends Sale {
  id: string;
}

/** A provider's page, open in a buyer's browser. */
export interface Tab<Bought = Purchase> {
  purchase: Bought;
  account: Account;
  attemptId: string;
}

/** What one flow can have its buyer and the shop's staff do. */
export class Story {
  readonly world: World;
  readonly dice: Dice;
  readonly account: Account;
  /** Unique in the run, and good as a customer's id. */
  readonly name: string;
  #orders = 0;

  constructor(world: World, account: Account, name: string) {
    this.world = world;
    this.dice = world.dice;
    this.account = account;
    this.name = name;
  }

  note({ key }: Purchase, text: string): void {
    this.world.history.note(key, text);
  }

  wait(least: number, most = least): Promise<void> {
    return this.world.wait(this.dice.between(least, most));
  }

  /** Some calls are made twice at once, as by a double tap. */
  async call<Result>({ key }: { key: string }, what: string, action: Action<Result>): Promise<Result | null> {
    if (!this.dice.chance(0.05)) return call(this.world, key, what, action);
    this.world.history.count("double tap");
    const [first, second] = await Promise.all([0, 1].map(() => call(this.world, key, `${what} (double tap)`, action)));
    return first ?? second ?? null;
  }

  /** Gives null if its deadline passed before the shop could be reached. */
  async order(input: Partial<OrderInput> & { customerId?: string } = {}): Promise<Purchase | null> {
    const { world, dice } = this;
    const { customerId = null, kind = "sale", amountMinor = dice.between(200, 5000) * 10, expiresAt } = input;
    const facts = {
      key: `${this.name}.${++this.#orders}`,
      amountMinor,
      currency: this.account.simulator.currency,
      kind,
    };
    const purchase: Purchase = {
      ...facts,
      id: "",
      customerId,
      orderIds: new Set(),
      onTerms: false,
      cancelAsked: false,
      outOfStock: dice.chance(0.03),
      jinxed: dice.chance(0.003),
      refunds: new Map(),
      invoicesMinor: new Map(),
      attested: new Map(),
    };
    world.journal.sales.set(facts.key, purchase);
    await this.call(purchase, `create a ${kind} of ${amountMinor} ${facts.currency}`, async ({ orders }) => {
      const customer = { id: customerId, email: `${this.name}@example.com` };
      const created = await orders.create({ ...facts, customer, expiresAt }).catch((error) => {
        if (error.fields?.[0]?.field !== "expiresAt") throw error;
      });
      if (!created) return;
      purchase.id = created.id;
      purchase.orderIds.add(created.id);
      world.journal.link(created.id, facts.key);
    });
    return purchase.id ? purchase : null;
  }

  /** Asks for a checkout, and takes the buyer there. */
  async openTab<Bought extends Pick<Purchase, "key" | "id">>(
    purchase: Bought,
    input: AttemptInput = {},
    account = this.account,
  ): Promise<Tab<Bought> | null> {
    const attempt = await this.call(purchase, `start a checkout at ${account.name}`, ({ attempts }) =>
      attempts.create(purchase.id, { account: account.name, ...input }),
    );
    if (!attempt) return null;
    this.world.journal.link(attempt.id, purchase.key);
    if (account.usesForm !== false) {
      const sql = "select action from paidonce.attempts where id = $1";
      const [row] = await this.world.read<{ action: CheckoutAction }>(sql, [attempt.id]);
      account.usesForm = row?.action.kind === "form";
      if (row?.action.kind === "form") await account.simulator.visit(row.action);
    }
    return { purchase, account, attemptId: attempt.id };
  }

  /** The buyer acts on the provider's page. Some come back to the shop, and the others close the tab. */
  pay({ purchase, account, attemptId }: Tab, options: PayOptions = {}): PayResult | null {
    const result = account.simulator.pay(attemptId, options);
    const outcome = result ? (result.paymentReference ?? "no money is taken yet") : "the page is closed";
    this.note(purchase, `the buyer pays ${attemptId} ${JSON.stringify(options)}: ${outcome}`);
    if (!result) return null;
    if (this.dice.chance(0.2)) this.comeBack(purchase);
    else this.world.history.count("tab closed before the return");
    return result;
  }

  comeBack(purchase: Purchase): void {
    this.world.spawn(async () => {
      await this.wait(0, 1);
      await this.call(purchase, "the buyer comes back", ({ orders }) => orders.refresh(purchase.id));
    });
  }

  /** An order, a checkout and a payment at the provider. The engine has yet to hear of the last. */
  async buy(
    order: Parameters<Story["order"]>[0] = {},
    attempt: AttemptInput = {},
  ): Promise<(Tab & { reference: string | null }) | null> {
    const purchase = await this.order(order);
    const tab = purchase && (await this.openTab(purchase, attempt));
    if (!tab) return null;
    if (this.dice.chance(0.15)) await this.wait(1);
    const result = this.pay(tab);
    return result && { ...tab, reference: result.paymentReference };
  }

  /** Looks at the order now and then until it is as wanted, and in the end gives up. */
  async until(purchase: Purchase, wanted: (order: Order) => unknown): Promise<Order | null> {
    for (const ticks of [this.dice.between(1, 3), 2, 3, 5]) {
      await this.wait(ticks);
      const order = await call(this.world, purchase.key, "staff look", ({ orders }) => orders.get(purchase.id));
      if (order && wanted(order)) return order;
    }
    return null;
  }

  async refund(purchase: Purchase, paymentId: string, amountMinor: number): Promise<void> {
    const { journal, scheduler } = this.world;
    const key = `${purchase.key}/refund-${purchase.refunds.size + 1}`;
    purchase.refunds.set(key, { amountMinor });
    const refund = await this.call(purchase, `refund ${amountMinor} as ${key}`, ({ refunds }) =>
      refunds.create({ key, paymentId, amountMinor, reason: key }),
    );
    if (!refund) return;
    journal.link(refund.id, purchase.key);
    purchase.refunds.set(key, { amountMinor, acknowledged: { id: refund.id, at: scheduler.now } });
  }

  refundInDashboard({ purchase, account }: Tab, paymentReference: string, amountMinor: number): void {
    const reference = account.simulator.refund(paymentReference, amountMinor);
    this.note(purchase, `staff refund ${amountMinor} in the dashboard: ${reference ?? "refused"}`);
    if (reference) this.world.journal.dashboardRefunds.add(`${account.name} ${reference}`);
  }

  async cancel(purchase: Purchase): Promise<void> {
    purchase.cancelAsked = true;
    await this.call(purchase, "cancel", ({ orders }) => orders.cancel(purchase.id));
  }

  /** Records bank or cash money, or spends the customer's balance. Gives the payment's id. */
  async attest(
    purchase: Purchase,
    method: "bank_transfer" | "cash_on_delivery" | "balance",
    amountMinor: number,
  ): Promise<string | null> {
    const reference = `${purchase.key}/${method}-${purchase.attested.size + 1}`;
    const entry = { amountMinor, at: this.world.scheduler.now, acknowledged: false };
    purchase.attested.set(reference, entry);
    const payment = await this.call(purchase, `record ${amountMinor} by ${method}`, ({ payments }) =>
      payments.record(purchase.id, { method, amountMinor, reference }, { actor: "accounts" }),
    );
    entry.acknowledged = payment !== null;
    return payment?.id ?? null;
  }

  /** Some of a sum, in steps that every provider takes. */
  partOf(amountMinor: number): number {
    return Math.max(Math.round((amountMinor * this.dice.between(2, 8)) / 100), 1) * 10;
  }
}
