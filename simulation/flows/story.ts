import type { AttemptInput, Order, OrderInput } from "../../src/index.ts";
import type { CheckoutAction } from "../../src/providers/contract/adapter.ts";
import type { PayOptions, PayResult } from "../../src/providers/simulator-kit/simulator.ts";
import { linesFor } from "../judge/invoices.ts";
import type { Attested, Purchase, Purpose, RefundAsked } from "../judge/journal.ts";
import type { Account } from "../stage/account.ts";
import type { Dice } from "../stage/dice.ts";
import type { World } from "../stage/world.ts";
import { readPage, watchPage } from "./buyer.ts";
import { type Action, call } from "./call.ts";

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
      everMinor: [amountMinor],
      payUrl: "",
      email: `${this.name}@example.com`,
      expiresAt: expiresAt ? new Date(expiresAt).getTime() : null,
      orderedAt: Infinity,
      returnsAll: false,
      debtSettled: false,
      remediedAt: [],
      unlucky: false,
      customerId,
      orderIds: new Set(),
      onTerms: false,
      cancelAsked: false,
      outOfStock: dice.chance(world.troubles.includes("deploys") ? 0.1 : 0.03),
      jinxed: dice.chance(0.003),
      refunds: new Map(),
      invoicesMinor: new Map(),
      attested: new Map(),
    };
    world.journal.sales.set(facts.key, purchase);
    await this.call(purchase, `create a ${kind} of ${amountMinor} ${facts.currency}`, async ({ orders }) => {
      const customer = { id: customerId, email: purchase.email };
      const created = await orders
        .create({ ...facts, customer, expiresAt, lines: linesFor(amountMinor) })
        .catch((error) => {
          if (error.fields?.[0]?.field !== "expiresAt") throw error;
        });
      if (!created) return;
      Object.assign(purchase, { id: created.id, payUrl: created.payUrl, orderedAt: world.scheduler.now });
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
    this.world.journal.checkouts.set(attempt.id, purchase.id);
    if (!input.saveCard && !input.reserve) this.world.journal.ordinaryCheckouts.add(attempt.id);
    if (account.usesForm !== false) {
      const sql = "select action from paidonce.attempts where id = $1";
      const [row] = await this.world.read<{ action: CheckoutAction }>(sql, [attempt.id]);
      if (row) account.usesForm = row.action.kind === "form";
      if (row?.action.kind === "form") await account.at(row.action.url).simulator.visit(row.action);
    }
    return { purchase, account, attemptId: attempt.id };
  }

  /** The buyer acts on the provider's page. Some come back to the shop, and the others close the tab. */
  pay({ purchase, account, attemptId }: Tab, options: PayOptions = {}): PayResult | null {
    const result = account.simulator.pay(attemptId, options);
    const outcome = result ? (result.paymentReference ?? "no money is taken yet") : "the page is closed";
    this.note(purchase, `the buyer pays ${attemptId} ${JSON.stringify(options)}: ${outcome}`);
    // Whoever is sent to a checkout in test mode pays it with a test card.
    if (!result && account.twins.get("test")?.simulator.pay(attemptId)) this.comeBack(purchase);
    if (!result) return null;
    if (this.dice.chance(0.2)) this.comeBack(purchase);
    else this.world.history.count("tab closed before the return");
    return result;
  }

  comeBack(purchase: Purchase): void {
    this.world.spawn(async () => {
      await this.wait(0, 1);
      await readPage(this.world, purchase, true);
    });
  }

  watchPage(purchase: Purchase): void {
    watchPage(this.world, purchase);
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

  /** With `shown`, staff are returning the surplus that they saw on that view of the order. */
  async refund(
    purchase: Purchase,
    paymentId: string,
    amountMinor: number,
    { replaces = null, shown }: { replaces?: string | null; shown?: Order } = {},
  ): Promise<void> {
    const { journal, scheduler } = this.world;
    const key = `${purchase.key}/refund-${purchase.refunds.size + 1}`;
    const purpose = replaces ? "replacement" : shown ? "surplus" : "goodwill";
    const asked: RefundAsked = { amountMinor, purpose, unrefusedTries: 0 };
    purchase.refunds.set(key, asked);
    const input = {
      key,
      paymentId,
      amountMinor,
      reason: key,
      // `null` would say that it is not for the surplus.
      replaces: shown ? undefined : replaces,
    };
    await this.call(purchase, `refund ${amountMinor} as ${key} (${purpose})`, async ({ refunds }) => {
      asked.unrefusedTries++;
      const { id } = await refunds.create(input, { actor: "staff", ifRevision: shown?.revision }).catch((error) => {
        if (error.status < 500) asked.unrefusedTries--;
        throw error;
      });
      journal.link(id, purchase.key);
      asked.acknowledged ??= { id, at: scheduler.now };
    });
  }

  refundInDashboard(
    { purchase, account }: Tab,
    paymentReference: string,
    amountMinor: number,
    purpose: Purpose = "goodwill",
  ): void {
    const reference = account.simulator.refund(paymentReference, amountMinor);
    this.note(purchase, `staff refund ${amountMinor} in the dashboard: ${reference ?? "refused"}`);
    if (reference)
      this.world.journal.dashboardRefunds.set(`${account.name} ${reference}`, {
        purpose,
        at: this.world.scheduler.now,
      });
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
    const entry: Attested = { amountMinor, at: this.world.scheduler.now, acknowledgedAt: null };
    purchase.attested.set(reference, entry);
    const payment = await this.call(purchase, `record ${amountMinor} by ${method}`, ({ payments }) =>
      payments.record(purchase.id, { method, amountMinor, reference }, { actor: "accounts" }),
    );
    if (payment) entry.acknowledgedAt = this.world.scheduler.now;
    return payment?.id ?? null;
  }

  /** Some of a sum, in steps that every provider takes. */
  partOf(amountMinor: number): number {
    return Math.max(Math.round((amountMinor * this.dice.between(2, 8)) / 100), 1) * 10;
  }
}
