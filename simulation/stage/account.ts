import type { Payments } from "../../src/index.ts";
import type { NetworkRequest, NetworkResponse } from "../../src/platform/network.ts";
import { DAY, HOUR, type Instant, MINUTE, SECOND } from "../../src/platform/time.ts";
import type { Adapter } from "../../src/providers/contract/adapter.ts";
import type {
  ApiCall,
  ApiFault,
  Simulator,
  Webhook,
  WebhookFate,
} from "../../src/providers/simulator-kit/simulator.ts";
import type { StoreSimulator } from "../../src/providers/simulator-kit/store.ts";
import type { Owner } from "./scheduler.ts";
import { PUBLIC_URL } from "./shop.ts";
import { withoutTokens } from "./signatures.ts";
import type { World } from "./world.ts";

const API_FAULTS: ApiFault[] = ["unreachable", "error", "throttled", "lost_reply", "lost_reply", "error_after"];
const CARRIED_ID = /po[0-9a-f]{8}-[0-9a-f]{24}/g;
/** Added to a bearer key, it makes a second key of the same merchant. */
export const ROTATED = "Rotated0";
const WEBHOOK_RETRIES = 3;
/** Calls that move money are few, and matter most. */
const MONEY_FAULT_FACTOR = 5;

/** One account at a simulated provider, and the unreliable network on both sides of it. */
export class Account<Simulated extends Simulator | StoreSimulator = Simulator> {
  readonly name: string;
  readonly simulator: Simulated;
  readonly newAdapter: (rotated?: boolean) => Adapter;
  /** What a wrong key in this account's place reaches: the provider's test mode, or another merchant. */
  readonly twins = new Map<"test" | "other", Account>();
  /** True for a twin, whose webhooks go to somebody else. */
  isStranger = false;
  /** Read only for what the provider can do. */
  readonly can: Adapter;
  /** Attempts whose webhooks are all lost. */
  readonly unheard = new Set<string>();
  /** While one is listed here, the calls of that kind which name it get a 503. */
  readonly refusing = new Map<string, ApiCall["kind"]>();
  /** Whether its checkout is a form that the browser must post. Null until one has been seen. */
  usesForm: boolean | null = null;
  downUntil: Instant = 0;
  readonly #world: World;
  #arriving: NetworkRequest | undefined;

  constructor(world: World, name: string, simulator: Simulated, newAdapter: Account["newAdapter"]) {
    this.#world = world;
    this.name = name;
    this.simulator = simulator;
    this.newAdapter = newAdapter;
    this.can = newAdapter();
    simulator.webhookUrl = `${PUBLIC_URL}/webhooks/${name}`;
    simulator.faults.api = (call) => this.#faultFor(call);
    simulator.faults.webhook = (webhook) => this.#raise(webhook);
  }

  /** The request's arrival and its reply are steps of their own, and the first outlives its sender. */
  request(sender: Owner, sent: NetworkRequest, timeoutMs: number): Promise<NetworkResponse> {
    const headers = Object.entries(sent.headers ?? {}).map(([name, value]) => [name, value.replace(ROTATED, "")]);
    const request = { ...sent, headers: Object.fromEntries(headers) };
    if (sender.state === "booting") {
      // Only a changed release meets faults as it starts, since only it has another to fall back on.
      this.#arriving = "change" in sender && sender.change ? request : undefined;
      return this.simulator.handle(request);
    }
    const { scheduler, dice, weather, history } = this.#world;
    return new Promise((resolve, reject) => {
      const slow = dice.chance(weather.apiFailure / 4);
      const arrive = async (): Promise<void> => {
        history.trace(withoutTokens(`${request.url} ${request.body}`));
        this.#arriving = request;
        const reply = await this.simulator.handle(request).catch((error: Error & { code?: string }) => {
          if (error.code !== "ECONNRESET")
            history.surprise(null, `The simulator of ${this.name} threw: ${error.stack}`);
          return error;
        });
        if (!slow)
          scheduler.post({ owner: sender, run: () => (reply instanceof Error ? reject(reply) : resolve(reply)) });
      };
      if (!slow) return scheduler.post({ run: arrive });
      const delayMs = dice.pick([0, 0, timeoutMs + 30 * SECOND]);
      history.fault(
        delayMs ? "request arrives after its timeout" : "timeout",
        this.about(request),
        this.#name(request),
      );
      scheduler.after(delayMs, { run: arrive });
      scheduler.after(timeoutMs, { owner: sender, run: () => reject(new Error(`no answer within ${timeoutMs} ms`)) });
    });
  }

  /** The account or twin that serves this address. */
  at(url: string): Account<Simulated> | Account {
    return [...this.twins.values()].find(({ simulator }) => url.startsWith(simulator.url)) ?? this;
  }

  #name({ method, url }: NetworkRequest): string {
    return `${method} ${this.name}${new URL(url).pathname}`;
  }

  about(request: NetworkRequest): string {
    return idsIn(request).reduce<string | null>((key, id) => key ?? this.#world.journal.keyOf(id), null) ?? "";
  }

  #faultFor({ kind }: ApiCall): ApiFault | undefined {
    const { dice, weather, history, scheduler, journal } = this.#world;
    const request = this.#arriving;
    if (!request) return undefined;
    if (this.isStranger) {
      if (kind === "money") journal.misdirected.push({ key: this.about(request), call: this.#name(request) });
      return undefined;
    }
    if (scheduler.now < this.downUntil) return "unreachable";
    for (const [name, refused] of this.refusing) {
      if (refused !== kind || !`${request.url} ${request.body}`.includes(name)) continue;
      history.fault(`${kind} call: error`, this.about(request), this.#name(request));
      return "error";
    }
    const failing = dice.chance(weather.apiFailure * (kind === "money" ? MONEY_FAULT_FACTOR : 1));
    const fault = !failing ? undefined : dice.chance(0.01) ? "unauthorized" : dice.pick(API_FAULTS);
    if (fault) history.fault(`${kind} call: ${fault}`, this.about(request), this.#name(request));
    const unheard = fault === "lost_reply" || fault === "error_after";
    if (kind === "money" && (unheard || !fault))
      for (const id of idsIn(request)) journal.actedOn.getOrInsert(id, scheduler.now);
    if (kind === "money" && unheard && dice.chance(0.03)) {
      history.fault("lost reply, then an outage until its key expires", null, this.name);
      this.downUntil = scheduler.now + DAY + HOUR;
    }
    return fault;
  }

  /** The simulator's own queue sends one webhook at a time. These go together, so that they race and overtake. */
  #raise(webhook: Webhook): WebhookFate {
    const { dice, weather, history, journal } = this.#world;
    if (this.isStranger) return { copies: 0, delayMs: 0 };
    const fault = (kind: string): void => history.fault(kind, journal.keyOf(webhook.attemptId) ?? "", webhook.type);
    if (this.unheard.has(webhook.attemptId ?? "") || dice.chance(weather.webhookLoss)) fault("webhook lost");
    else {
      const copies = dice.chance(weather.webhookTrouble) ? dice.between(2, 4) : 1;
      if (copies > 1) fault("webhook duplicated");
      for (let copy = 0; copy < copies; copy++) {
        const late = dice.chance(weather.webhookTrouble);
        if (late) fault("webhook late, and out of order");
        this.#world.spawn(() => this.#deliver(webhook, late ? dice.between(2, 10) : dice.between(0, 1)));
      }
    }
    return { copies: 0, delayMs: 0 };
  }

  async #deliver(webhook: Webhook, ticks: number): Promise<void> {
    const world = this.#world;
    const key = world.journal.keyOf(webhook.attemptId) ?? "";
    await world.wait(ticks);
    for (let tries = 0; tries <= WEBHOOK_RETRIES; tries++) {
      const process = world.anyProcess();
      const posted = process?.serve((payments) => post(payments, webhook.request()));
      const status = await posted?.catch(() => undefined);
      world.history.note(key, `webhook ${webhook.type} from ${this.name}: ${status ?? "no answer"}`);
      if (status === 200) return world.journal.countAcknowledged(this.name);
      if (status !== undefined && status !== 503 && !process?.change)
        world.history.surprise(key, `A genuine webhook got a ${status}.`);
      await world.wait(1);
    }
    world.history.count("webhook given up");
  }

  /** Draws how the provider behaves until the next tick. */
  drawMood(): void {
    const { dice, weather, history, scheduler, journal } = this.#world;
    const { faults } = this.simulator;
    const lag = faults.lagMs > 0 && journal.lags.findLast(({ account }) => account === this.name);
    if (lag) lag.to = scheduler.now;
    faults.lagMs = dice.chance(weather.lag) ? dice.pick([SECOND, 20 * SECOND, 3 * MINUTE, 20 * MINUTE]) : 0;
    if (faults.lagMs > 0) {
      history.fault("look-ups lag", null, `${this.name}, by ${faults.lagMs / SECOND} s`);
      journal.lags.push({ account: this.name, from: scheduler.now, to: Infinity, ms: faults.lagMs });
    }
    if (dice.chance(weather.outage)) {
      const ms = dice.pick([MINUTE, 20 * MINUTE, 3 * HOUR, 2 * DAY]);
      history.fault("provider outage", null, `${this.name}, for ${ms / MINUTE} min`);
      this.downUntil = Math.max(this.downUntil, scheduler.now + ms);
    }
    // Runs what the provider had planned for now, such as a checkout's expiry.
    this.simulator.webhooks.nextDueAt();
  }
}

/** Hands a request to the engine's listener as a host does that has read the body, and gives the status. */
function post({ listener }: Payments, { method, url, headers = {}, body = "" }: NetworkRequest): Promise<number> {
  return new Promise((resolve) => {
    const request = {
      method,
      url: url.slice(PUBLIC_URL.length),
      headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
      socket: { remoteAddress: "127.0.0.1" },
      readableDidRead: true,
      rawBody: Buffer.from(body),
    };
    const response = { statusCode: 0, writeHead: resolve, end: () => resolve(response.statusCode) };
    listener(request as never, response as never);
  });
}

function idsIn({ url, headers, body }: NetworkRequest): string[] {
  return `${url} ${JSON.stringify(headers)} ${body}`.match(CARRIED_ID) ?? [];
}
