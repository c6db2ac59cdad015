import { isLoopback } from "../../edges/config/addresses.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { isCurrency } from "../../platform/money/currencies.ts";
import { type Network, systemNetwork } from "../../platform/network.ts";
import { systemRandom } from "../../platform/random.ts";
import { type Clock, isoTime, MINUTE, systemClock } from "../../platform/time.ts";
import type { Adapter, ProviderIo } from "../../providers/contract/adapter.ts";
import type { HandedPurchase } from "../../providers/contract/purchases.ts";
import { serveOnLoopback } from "../../providers/simulator-kit/server.ts";
import { AMOUNT_MINOR } from "../conformance/stand-in.ts";
import { choose, reachPayPage } from "../sandbox/buyer.ts";
import { Callbacks } from "./callbacks.ts";
import { accountChecks } from "./checks/account.ts";
import { orderCheck } from "./checks/engine.ts";
import { storeChecks } from "./checks/stores.ts";
import { webhookCheck } from "./checks/webhooks.ts";
import { type Played, play, REPLAYABLE } from "./play.ts";
import { redact } from "./redact.ts";
import { type Environment, LAG_MS, NotTried, type Terms, VerifySession } from "./session.ts";

export interface VerifyOptions {
  account: string;
  adapter: Adapter;
  /** Gives the URL of an empty database that nothing else uses. */
  openDatabase(): Promise<string>;
  /** Tells the person at the terminal what to do. */
  say(line: string): void;
  currency?: string;
  /** An address that leads to `port`, for webhooks. */
  publicUrl?: string;
  port?: number;
  /** A person pays on the hosted page, even where a test token or a simulator would do. */
  byHand?: boolean;
  /** What needs a person is not tried. */
  unattended?: boolean;
  /** How long a person has for each step. */
  waitMs?: number;
  /** For a store: a sandbox purchase to look at. */
  purchase?: HandedPurchase;
  clock?: Clock;
  pause?: Environment["pause"];
  network?: Network;
}

/** A whole run, with secrets and personal data removed. It is what `--record` writes. */
export interface Recording extends Terms {
  version: 1;
  provider: string;
  startedAt: string;
  settings: Record<string, unknown>;
  checks: Played[];
}

export const PERSON_WAIT_MS = 5 * MINUTE;

function currencyFor(adapter: Adapter, wanted: string | undefined): string | undefined {
  const candidates = wanted ? [wanted] : [adapter.testMode?.currency ?? "USD", ...Intl.supportedValuesOf("currency")];
  return candidates.filter(isCurrency).find((currency) => !adapter.refuses({ amountMinor: AMOUNT_MINOR, currency }));
}

/** A store refuses every sum. */
export function sellsInApps(adapter: Adapter): boolean {
  return adapter.purchases !== undefined && currencyFor(adapter, undefined) === undefined;
}

/** Plays each capability that the adapter declares against its provider's test mode. */
export async function verify(options: VerifyOptions): Promise<Recording> {
  const { account, adapter, publicUrl, clock = systemClock, pause = clock.sleep, network = systemNetwork } = options;
  const doubt = adapter.mode === "live" ? "It is a live account." : adapter.testMode?.mayBeLive;
  if (doubt) {
    const message = `"${account}" is refused, because verify makes payments and refunds. ${doubt} Give it an account in test mode.`;
    throw new PaidonceError("invalid_config", message);
  }
  const isStore = sellsInApps(adapter);
  const currency = isStore ? "USD" : currencyFor(adapter, options.currency);
  if (!currency) {
    const why = adapter.refuses({ amountMinor: AMOUNT_MINOR, currency: options.currency ?? "USD" });
    throw new PaidonceError("invalid_request", `${why} Choose a currency with --currency.`);
  }

  // Not recorded, since webhooks arrive at no fixed point in a check.
  const io: ProviderIo = { now: () => clock.now(), request: (request) => network(request, MINUTE) };
  const callbacks: Callbacks = new Callbacks(async (delivery) =>
    adapter.verify?.({ ...delivery, url: session.webhookUrl, peerAddress: "127.0.0.1", now: clock.now() }, io),
  );
  const server = await serveOnLoopback((request) => callbacks.handle(request), options.port ?? 0).catch((error) => {
    if (error.code !== "EADDRINUSE") throw error;
    throw new PaidonceError("invalid_request", `Port ${options.port} is in use. Choose another with --port.`);
  });
  const terms: Terms = {
    runId: systemRandom(6),
    account,
    currency,
    url: publicUrl?.replace(/\/+$/, "") ?? server.url,
    isPublic: publicUrl !== undefined,
    byToken: adapter.testMode?.payByToken !== undefined && !options.byHand,
  };
  const session: VerifySession = new VerifySession(adapter, terms, {
    now: io.now,
    pause,
    network,
    bodies: (id) => callbacks.heard.filter(({ message }) => message.subject?.attemptId === id).map(({ body }) => body),
    visit: buyerFor(options, callbacks, server.url),
  });
  const setup = { callbacks, clock, openDatabase: options.openDatabase };
  const checks = isStore
    ? [...accountChecks, ...storeChecks(setup, options.purchase, (what) => ask(options, what))]
    : [...REPLAYABLE, webhookCheck(callbacks), orderCheck(setup)];
  const startedAt = isoTime(clock.now());
  const played = await play(session, checks).finally(server.close);
  const settings = adapter.testMode?.replaySettings ?? {};
  const secrets = [...adapter.secrets, options.purchase?.proof ?? ""];
  return {
    version: 1,
    provider: adapter.provider,
    startedAt,
    ...terms,
    settings,
    checks: redact(played, secrets, terms.runId),
  };
}

function ask({ say, unattended, waitMs = PERSON_WAIT_MS }: VerifyOptions, ...lines: string[]): number {
  if (unattended) throw new NotTried("It needs a person.");
  for (const line of ["", ...lines]) say(line);
  return waitMs;
}

function buyerFor(options: VerifyOptions, callbacks: Callbacks, callbackUrl: string): Environment["visit"] {
  return async ({ attempt, checkout: { action } }, outcome, purpose) => {
    if (action.kind === "widget") throw new Error("a hosted checkout gave no page");
    const link = action.kind === "form" ? `${callbackUrl}${callbacks.show(attempt.id, action)}` : action.url;
    const page = !options.byHand && isLoopback(action.url) && (await reachPayPage(link).catch(() => null));
    if (page) {
      await choose(page, outcome);
      return LAG_MS;
    }
    const how = options.adapter.testMode?.instructions[outcome] ?? "Use the provider's test details.";
    return ask(
      options,
      `Open this for ${purpose} (${describeAmount(attempt.amountMinor, attempt.currency)}):`,
      `  ${link}`,
      `  ${how}`,
    );
  };
}
