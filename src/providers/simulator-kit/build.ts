import { Api } from "./api.ts";
import { unrefundedMinor } from "./books.ts";
import type { SimulatorDefinition, World } from "./definition.ts";
import { movementsOf } from "./payouts.ts";
import { type Listening, serveOnLoopback } from "./server.ts";
import type { Simulator, SimulatorOptions } from "./simulator.ts";
import { formPost } from "./wire.ts";
import { RunningWorld } from "./world.ts";

/**
 * Makes a whole simulator from what is particular to one provider.
 * @example
 * export function acmeSimulator(options: SimulatorOptions = {}): Simulator {
 *   return buildSimulator(options, (world) => {
 *     const payments = world.table<Payment, "attempt">({ attempt: (payment) => payment.attemptId });
 *     return { provider: "acme", label: "Acme", currency: "USD", routes: routesFor(world, payments), ... };
 *   });
 * }
 */
export function buildSimulator(options: SimulatorOptions, describe: (world: World) => SimulatorDefinition): Simulator {
  const world = new RunningWorld(options);
  const definition = describe(world);
  const { balance } = world;
  balance.policy = definition.payouts && { movements: () => movementsOf(definition.books()), ...definition.payouts };
  const api = new Api(world, definition);
  let serving: { server: Listening; stop: AbortController; delivering: Promise<void> | undefined } | undefined;

  const missing = (what: string): never => {
    throw new Error(`The ${definition.label} simulator has no ${what} to settle.`);
  };

  const refund = (reference: string, amountMinor?: number): string | null => {
    if (amountMinor !== undefined) return definition.refund?.(reference, amountMinor) ?? null;
    const payment = definition.books().find((each) => each.reference === reference);
    return payment ? refund(reference, unrefundedMinor(payment)) : null;
  };

  return {
    provider: definition.provider,
    currency: definition.currency,
    faults: world.faults,
    calls: api.calls,
    webhooks: {
      get raised() {
        world.catchUp();
        return world.queue.raised;
      },
      deliverDue: () => world.deliverDue(definition.webhooks),
      nextDueAt: () => world.nextDueAt(),
    },
    get url() {
      return world.url;
    },
    get settings() {
      return { provider: definition.provider, apiUrl: world.url, ...definition.settings() };
    },
    get webhookUrl() {
      return world.queue.url;
    },
    set webhookUrl(url) {
      world.queue.url = url;
    },
    get cardOutcome() {
      return world.cardOutcomes;
    },
    set cardOutcome(outcome) {
      world.cardOutcomes = outcome;
    },

    async listen({ port = 0, manualWebhooks = false } = {}) {
      if (serving) throw new Error(`The ${definition.label} simulator is listening already. Close it first.`);
      const server = await serveOnLoopback((request) => api.handle(request), port);
      world.url = server.url;
      const stop = new AbortController();
      const delivering = manualWebhooks ? undefined : world.keepDelivering(definition.webhooks, stop.signal);
      serving = { server, stop, delivering };
    },
    async close() {
      const closing = serving;
      serving = undefined;
      closing?.stop.abort();
      await Promise.all([closing?.server.close(), closing?.delivering]);
    },
    handle: (request) => api.handle(request),

    async visit({ url, fields }) {
      const { status, body } = await api.handle(fields ? formPost(url, fields) : { method: "GET", url });
      if (status >= 400) throw new Error(`The ${definition.label} simulator refused the visit with ${status}: ${body}`);
    },
    pay: (attemptId, payOptions) => world.act(() => definition.pay(attemptId, payOptions)),
    payElsewhere: (payment) => world.act(() => definition.payElsewhere(payment)),
    clear: (id, outcome) => world.act(() => (definition.clear ?? missing("slow payments"))(id, outcome)),
    refund: (reference, amountMinor) => world.act(() => refund(reference, amountMinor)),
    settleRefund: (id, status) => world.act(() => (definition.settleRefund ?? missing("refunds"))(id, status)),
    dispute: (reference, amountMinor) => world.act(() => definition.dispute?.(reference, amountMinor) ?? null),
    settleDispute: (id, status) => world.act(() => (definition.settleDispute ?? missing("disputes"))(id, status)),
    reservation: (attemptId) => world.act(() => definition.reservation?.(attemptId) ?? null),
    capture: (attemptId, amountMinor) => world.act(() => definition.capture?.(attemptId, amountMinor) ?? null),
    release: (attemptId) => world.act(() => definition.release?.(attemptId) ?? false),
    books: () => world.act(() => definition.books()),
    payOut: (choices) => world.act(() => balance.payOut({ currency: definition.currency, ...choices })),
    failPayout: (reference) => world.act(() => balance.fail(reference)),
    adjustBalance: (adjustment) => world.act(() => balance.adjust({ currency: definition.currency, ...adjustment })),
    payouts: () => world.act(() => balance.payouts.all()),
    balance: () => world.act(() => balance.sums()),
  };
}

type WithoutState<Actions> = {
  [Name in keyof Actions]: Actions[Name] extends (state: never, ...rest: infer Rest) => infer Result
    ? (...rest: Rest) => Result
    : never;
};

/** Binds functions that take the simulator's state first, to be spread into its definition. */
export function actionsWith<State, Actions extends Record<string, (state: State, ...rest: never[]) => unknown>>(
  state: State,
  actions: Actions,
): WithoutState<Actions> {
  const bound = Object.entries(actions).map(([name, action]) => [name, action.bind(null, state)]);
  return Object.fromEntries(bound);
}
