import { DAY, HOUR } from "../../../src/platform/time.ts";
import { createWorld, type World, type WorldOptions } from "../../support/world.ts";

export const SUPPORT = { name: "support", password: "support-password-1", role: "act" as const };
export const AUDITOR = { name: "auditor", password: "auditor-password-1" };

export function createShop(options: Partial<WorldOptions> = {}) {
  return createWorld({
    providers: ["stripe"],
    reconcileDaily: false,
    console: { operators: [SUPPORT, AUDITOR] },
    ...options,
  });
}

/** A browser's part over plain HTTP: it keeps cookies, says where its forms come from, and follows nothing. */
export function visitor(url: string, origin = new URL(url).origin) {
  const cookies = new Map<string, string>();
  async function send(path: string, form?: Record<string, string>, headers: Record<string, string> = { origin }) {
    const response = await fetch(new URL(path, url), {
      method: form ? "POST" : "GET",
      body: form && new URLSearchParams(form),
      headers: { cookie: [...cookies.values()].join("; "), ...headers },
      redirect: "manual",
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const { status } = response;
    return {
      status,
      headers: response.headers,
      location: response.headers.get("location"),
      text: await response.text(),
    };
  }
  const signIn = ({ name, password }: { name: string; password: string }, next = "") =>
    send("/console/sign-in", { name, password, next });
  return { cookies, send, signIn };
}

export async function signedIn(world: World, operator: { name: string; password: string } = SUPPORT) {
  const client = visitor(world.url);
  await client.signIn(operator);
  return client;
}

/** The hidden fields of a page's forms. */
export function hiddenOf({ text }: { text: string }): Record<string, string> {
  const inputs = [...text.matchAll(/<input type="hidden" name="(\w+)" value="([^"]*)">/g)];
  return Object.fromEntries(inputs.map(([, name, value]) => [name, value]));
}

/** The buyer leaves a tab open that nobody can close, pays in a new one, and then pays in the old one too. */
export async function chargeTwice(world: World, input: Parameters<World["order"]>[0]) {
  const simulator = world.simulators.paystack;
  const order = await world.order({ currency: simulator.currency, ...input });
  const oldTab = await world.attempt(order, { account: "paystack" });
  await world.pass(2 * HOUR);
  await world.pay(order, {}, { account: "paystack" });
  await world.settle();
  simulator.pay(oldTab.id);
  await world.settle();
  return world.get(order);
}

/** A refund's webhook comes while the provider's API lags too far to bear it out. The API has caught up since. */
export async function failAnEvent(world: World, input?: Parameters<World["order"]>[0]) {
  const { simulator } = world;
  const order = await world.paidOrder(input);
  await world.pass(2 * DAY);
  const usual = simulator.faults.webhook;
  let raised = 0;
  simulator.faults.webhook = () => ({ copies: raised++ === 0 ? 1 : 0, delayMs: 0 });
  simulator.refund(order.payments[0].providerReference, 1500);
  simulator.faults.lagMs = DAY;
  await world.settle();
  await world.pass(2 * HOUR);
  Object.assign(simulator.faults, { lagMs: 0, webhook: usual });
  return order;
}
