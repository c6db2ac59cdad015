import type { Payments } from "../../src/index.ts";
import { messageOf } from "../../src/platform/errors.ts";
import type { NetworkRequest, NetworkResponse } from "../../src/platform/network.ts";
import { HOUR, type Instant, MINUTE, SECOND } from "../../src/platform/time.ts";
import type { Mishap, Session, SessionOwner } from "./database.ts";
import { adaptersFor, type Change } from "./deploys.ts";
import { Pool, paymentsOn } from "./pool.ts";
import type { Owner, Task } from "./scheduler.ts";
import { shopOptions } from "./shop.ts";
import type { World } from "./world.ts";

/** How a caller learns that its process died or stopped answering. What it asked for may still happen. */
export class NoAnswer extends Error {}

/** All outlast a lease. */
const STALLS_MS = [21 * SECOND, 45 * SECOND, 3 * MINUTE, 20 * MINUTE, 2 * HOUR, 26 * HOUR];
/** Hosts whose clocks are this far off go on working. */
const SKEWS_MS = [0, 20 * SECOND, 30 * SECOND, -30 * SECOND, 3 * MINUTE, -3 * MINUTE];

/** The engine logs these when its own code throws, which no planned fault makes it do. */
const BROKEN_CODE = /is missing$|Cannot read|is not a function|is not iterable|changed while it was locked/;

/** One life of one of the shop's processes: a real engine, whose every way out goes through the scheduler. */
export class Process implements SessionOwner {
  state: Owner["state"] = "booting";
  readonly parked: Task[] = [];
  readonly name: string;
  readonly change: Change | null;
  readonly payments: Payments;
  /** When its workers were last set going. Null while they rest. */
  roundBeganAt: Instant | null = null;
  readonly #world: World;
  readonly #pool: Pool;
  readonly #callers = new Set<(error: Error) => void>();

  constructor(world: World, name: string, change: Change | null) {
    this.change = change;
    this.#world = world;
    this.name = name;
    this.#pool = new Pool(world.database, this);
    const log = ({ error, orderId }: { error?: string; orderId?: string }, message: string): void => {
      if (error && BROKEN_CODE.test(error))
        world.history.surprise(world.journal.keyOf(orderId), `${message}: ${error}`);
    };
    const { scheduler, dice, troubles } = world;
    const skewMs = change?.skewMs || (troubles.includes("clocks") ? dice.pick(SKEWS_MS) : 0);
    if (skewMs) world.history.fault("skewed clock", null, `${name}, by ${skewMs / SECOND} s`);
    this.payments = paymentsOn(this.#pool, {
      ...shopOptions(world, this),
      accounts: adaptersFor(world, change),
      migrate: false,
      clock: { ...scheduler.clock(this), now: () => scheduler.now + skewMs },
      databaseClock: scheduler.clock(),
      random: world.random,
      network: (request, timeoutMs, beforeWriting) => this.#send(request, timeoutMs, beforeWriting),
      logger: { debug() {}, info() {}, warn: log, error: log },
    });
  }

  async boot(): Promise<void> {
    await this.payments.start({ workers: false });
    this.state = "running";
  }

  /** As `paidonce pause` does, which then exits. */
  async pause(): Promise<void> {
    await this.payments.start({ workers: false });
    await this.payments.pause();
    this.state = "dead";
  }

  async #send(request: NetworkRequest, timeoutMs: number, beforeWriting?: () => void): Promise<NetworkResponse> {
    const world = this.#world;
    const account = world.everyAccount
      .flatMap((known) => [known, ...known.twins.values()])
      .find(({ simulator }) => request.url.startsWith(simulator.url));
    if (!account) throw new Error(`nothing is at ${request.url}`);
    const risk = request.method === "GET" ? 0 : request.url.includes("refund") ? 0.2 : 0.002;
    if (this.state === "running" && world.strikes("freezes", risk)) {
      const key = account.about(request);
      world.history.fault("freeze just before a request is written", key, this.name);
      world.frozenSending.add(key);
      this.freeze(world.wait(world.dice.between(4, 16)));
    }
    if (this.state === "stalled") await new Promise<void>((run) => this.parked.push({ owner: this, run }));
    beforeWriting?.();
    return account.request(this, request, timeoutMs);
  }

  serve<Result>(action: (payments: Payments) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#callers.add(reject);
      action(this.payments)
        .then(resolve, reject)
        .finally(() => this.#callers.delete(reject));
    });
  }

  /** Sets the workers going on all that is due, unless they still are. */
  work(): void {
    if (this.state !== "running" || this.roundBeganAt !== null) return;
    this.roundBeganAt = this.#world.scheduler.now;
    this.payments
      .runOnce()
      .catch((error) => {
        if (error.code !== "database_unavailable" && !(error.code === "clock_wrong" && this.change?.skewMs))
          this.#world.history.surprise(null, `A worker threw: ${messageOf(error)}`);
      })
      .finally(() => {
        this.roundBeganAt = null;
      });
  }

  mishapAtCommit(): Mishap | undefined {
    const { dice, weather, history } = this.#world;
    if (this.state !== "running" || !dice.chance(weather.mishap)) return undefined;
    const when = dice.pick(["before", "after"] as const);
    const kind = dice.pick(["kill", "stall", "connection cut"] as const);
    const strike = (session: Session): unknown => {
      history.fault(`${kind} ${when} a commit`, null, this.name);
      if (kind === "connection cut") return session.cut();
      return kind === "kill" ? this.kill() : this.freeze(this.#world.scheduler.clock().sleep(dice.pick(STALLS_MS)));
    };
    return { when, strike };
  }

  async kill(): Promise<void> {
    this.state = "dead";
    this.#dropCallers();
    for (const session of this.#pool.sessions) await session.cut();
    this.#world.replace(this);
  }

  /** As SIGSTOP does, or a suspended host. Its connections stay open for as long as PostgreSQL lets them. */
  freeze(until: Promise<void>): void {
    if (this.state !== "running") return;
    const { scheduler, history, journal } = this.#world;
    const from = scheduler.now;
    this.state = "stalled";
    this.#dropCallers();
    const limited = [...this.#pool.sessions].filter(
      ({ inTransaction, idleLimitMs }) => inTransaction && idleLimitMs < Infinity,
    );
    const cuts = limited.map((session) => scheduler.after(session.idleLimitMs, { run: () => session.cut() }));
    void until.then(() => {
      if (this.state !== "stalled") return;
      for (const callOff of cuts) callOff();
      history.note(null, `${this.name} goes on where it stalled`);
      journal.stalls.push({ from, to: scheduler.now });
      this.state = "running";
      for (const task of this.parked.splice(0)) scheduler.post(task);
    });
  }

  #dropCallers(): void {
    for (const reject of this.#callers) reject(new NoAnswer(`${this.name} gave no answer`));
    this.#callers.clear();
  }
}
