import { required } from "../../platform/collections.ts";
import { SECOND, systemClock } from "../../platform/time.ts";
import { PROVIDER_NAMES, type ProviderName } from "../../providers/list.ts";
import { type Drill, type Outcome, playDrill } from "../drills/drill.ts";
import { GatewayRun } from "../drills/gateways/run.ts";
import { attribute, follow, hasButton, type Page, press, visit } from "../sandbox/browser.ts";
import type { Demo } from "./demo.ts";
import { type OrderRecord, recordOf } from "./records.ts";
import { STORIES } from "./stories/list.ts";
import { SWITCHES, type SwitchName } from "./switches.ts";

export interface DemoCheck {
  ok: boolean;
  /** Purchases through the shop's pages. */
  purchases: Outcome[];
  stories: Outcome[];
  /** The invariants that either database breaks afterwards. */
  violations: string[];
}

/** Only a wrong outcome waits this long. */
const SETTLING_MS_MAX = 15 * SECOND;
const POLL_MS = 50;

/** Plays the whole demo over HTTP, as a visitor would, and judges it against the simulators' own books. */
export async function checkDemo(demo: Demo): Promise<DemoCheck> {
  const [purchases, stories] = await Promise.all([shopThrough(demo), playStories(demo)]);
  const audits = await Promise.all([demo.shop, demo.storyRunner].map(({ sandbox }) => sandbox.payments.audit()));
  const violations = audits.flatMap((audit) => audit.violations.map(({ invariant }) => invariant));
  const ok = violations.length === 0 && [...purchases, ...stories].every(({ status }) => status === "passed");
  return { ok, purchases, stories, violations };
}

async function playStories({ url, storyRunner }: Demo): Promise<Outcome[]> {
  const home = await visit(url);
  const outcomes: Outcome[] = [];
  for (const { name, title } of STORIES) {
    await press(home, title);
    outcomes.push(required(storyRunner.latest.get(name), "The story's outcome").outcome);
  }
  return outcomes;
}

async function shopThrough({ url, shop: { sandbox } }: Demo): Promise<Outcome[]> {
  // Each round turns more switches on.
  const round = async (switches: SwitchName[], drill: Drill, providers: ProviderName[]): Promise<Outcome[]> => {
    for (const name of switches) await flip(url, name);
    return Promise.all(providers.map((provider) => playDrill(drill, new GatewayRun(provider, { sandbox }))));
  };
  return [
    ...(await round(["duplicate", "reorder"], noisyPurchase(url), PROVIDER_NAMES)),
    ...(await round(["delay"], latePurchase(url), PROVIDER_NAMES.slice(0, 1))),
    ...(await round(["drop", "fail"], silentPurchase(url), PROVIDER_NAMES.slice(0, 1))),
  ];
}

async function flip(url: string, name: SwitchName): Promise<void> {
  await press(await visit(url), SWITCHES[name].label);
}

function noisyPurchase(url: string): Drill {
  return {
    name: "duplicate-reorder",
    title: "A purchase, with webhooks duplicated and reordered",
    lesson: "It is paid and shipped once.",
    async play(run) {
      const { orderPage } = await buy(run, url);
      await expectSettled(run, orderPage, run.adapter.verify !== undefined);
    },
  };
}

function latePurchase(url: string): Drill {
  return {
    name: "delay",
    title: "A purchase, with webhooks delayed as well",
    lesson: "The buyer's return settles it, and the late webhooks change nothing.",
    async play(run) {
      const { state, orderPage } = await buy(run, url);
      run.expect("The buyer is told at once that it is paid", state, "paid");
      await expectSettled(run, await press(orderPage, "Skip"), true);
    },
  };
}

function silentPurchase(url: string): Drill {
  return {
    name: "drop-fail",
    title: "A purchase, with webhooks dropped and look-ups failing",
    lesson: "The buyer is told that we are confirming, and the sweeper finds the payment.",
    async play(run) {
      const { state, orderPage } = await buy(run, url);
      run.expect("The buyer is told that we are still confirming", state, "confirming");
      run.expect("Nothing has shipped", attribute(orderPage.html, "data-shipments"), "0");
      await flip(url, "fail");
      run.say("The provider recovers, and time passes.");
      await expectSettled(run, await press(orderPage, "Skip"), false);
    },
  };
}

/** Gives what the buyer's page said on their return, and the shop's page for the order. */
async function buy(run: GatewayRun, url: string): Promise<{ state: string | undefined; orderPage: Page }> {
  const onwards = (page: Page): Promise<Page> | Page => (hasButton(page, "Continue") ? press(page, "Continue") : page);
  const checkout = await onwards(await press(await visit(url), "Buy", { product: "lamp", provider: run.provider }));
  const returned = await onwards(await press(checkout, "Pay"));
  const orderPage = await follow(returned, "Back to");
  run.orderIds.push(required(attribute(orderPage.html, "data-order"), "The order on its page"));
  run.say(`A visitor buys a lamp, pays on ${run.adapter.label}'s page and comes back.`);
  return { state: attribute(returned.html, "data-state"), orderPage };
}

async function expectSettled(run: GatewayRun, { url }: Page, withRepeats: boolean): Promise<void> {
  const read = (): Promise<OrderRecord> => recordOf(run.sandbox, required(run.orderIds[0], "The order"));
  const hasRepeats = ({ events }: OrderRecord): boolean => events.some(({ status }) => status === "duplicated");
  const isSettled = (record: OrderRecord): boolean =>
    record.order.covered &&
    record.shipments.length > 0 &&
    (hasRepeats(record) || !withRepeats) &&
    record.events.every(({ status }) => status !== "received");
  const deadline = systemClock.now() + SETTLING_MS_MAX;
  let record = await read();
  while (!isSettled(record) && systemClock.now() < deadline) record = await systemClock.sleep(POLL_MS).then(read);

  run.say(`The gateway log has ${record.events.length} rows for it.`);
  run.expect(withRepeats ? "Repeats are logged as such" : "None is a repeat", hasRepeats(record), withRepeats);
  await run.expectPaidOnce(record.order);
  run.expect("The order's page shows one shipment", attribute((await visit(url)).html, "data-shipments"), "1");
}
