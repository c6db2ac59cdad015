import { Api } from "./api.ts";
import type { Dialect, World } from "./dialect.ts";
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
export function buildSimulator(options: SimulatorOptions, describe: (world: World) => Dialect): Simulator {
  const world = new RunningWorld(options);
  const dialect = describe(world);
  const api = new Api(world, dialect);
  let serving: { server: Listening; stop: AbortController; delivering: Promise<void> | undefined } | undefined;

  const missing = (what: string): never => {
    throw new Error(`The ${dialect.label} simulator has no ${what} to settle.`);
  };

  return {
    provider: dialect.provider,
    currency: dialect.currency,
    faults: world.faults,
    calls: api.calls,
    webhooks: {
      get raised() {
        world.catchUp();
        return world.queue.raised;
      },
      deliverDue: () => world.deliverDue(dialect.webhooks),
      nextDueAt: () => world.nextDueAt(),
    },
    get url() {
      return world.url;
    },
    get settings() {
      return { provider: dialect.provider, apiUrl: world.url, ...dialect.settings() };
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
      if (serving) throw new Error(`The ${dialect.label} simulator is listening already. Close it first.`);
      const server = await serveOnLoopback((request) => api.handle(request), port);
      world.url = server.url;
      const stop = new AbortController();
      const delivering = manualWebhooks ? undefined : world.keepDelivering(dialect.webhooks, stop.signal);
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
      if (status >= 400) throw new Error(`The ${dialect.label} simulator refused the visit with ${status}: ${body}`);
    },
    pay: (attemptId, payOptions) => world.act(() => dialect.pay(attemptId, payOptions)),
    payElsewhere: (payment) => world.act(() => dialect.payElsewhere(payment)),
    clear: (id, outcome) => world.act(() => (dialect.clear ?? missing("slow payments"))(id, outcome)),
    refund: (reference, amountMinor) => world.act(() => dialect.refund?.(reference, amountMinor) ?? null),
    settleRefund: (id, status) => world.act(() => (dialect.settleRefund ?? missing("refunds"))(id, status)),
    dispute: (reference, amountMinor) => world.act(() => dialect.dispute?.(reference, amountMinor) ?? null),
    settleDispute: (id, status) => world.act(() => (dialect.settleDispute ?? missing("disputes"))(id, status)),
    reservation: (attemptId) => world.act(() => dialect.reservation?.(attemptId) ?? null),
    capture: (attemptId, amountMinor) => world.act(() => dialect.capture?.(attemptId, amountMinor) ?? null),
    release: (attemptId) => world.act(() => dialect.release?.(attemptId) ?? false),
    books: () => world.act(() => dialect.books()),
  };
}
