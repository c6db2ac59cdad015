import type { Payments } from "../../src/index.ts";
import { messageOf } from "../../src/platform/errors.ts";
import { HOUR, type Instant, MINUTE, SECOND } from "../../src/platform/time.ts";
import type { Mishap, Session, SessionOwner } from "./database.ts";
import { Pool, paymentsOn } from "./pool.ts";
import type { Owner, Task } from "./scheduler.ts";
import { shopOptions } from "./shop.ts";
import type { World } from "./world.ts";

/** How a caller learns that its process died or stopped answering. What it asked for may still happen. */
export class NoAnswer extends Error {}

/** All outlast a lease. */
const STALLS_MS = [21 * SECOND, 45 * SECOND, 3 * MINUTE, 20 * MINUTE, 2 * HOUR, 26 * HOUR];
/** The engine has PostgreSQL end a transaction that is idle for this long. */
const IDLE_TRANSACTION_MS = 15 * SECOND;

/** The engine logs these when its own code throws, which no planned fault makes it do. */
const BROKEN_CODE = /is missing$|Cannot read|is not a function|is not iterable|changed while it was locked/;

/** One life of one of the shop's processes: a real engine, whose every way out goes through the scheduler. */
export class Process implements SessionOwner {
  state: Owner["state"] = "booting";
  readonly parked: Task[] = [];
  readonly name: string;
  readonly payments: Payments;
  /** When its workers were last set going. Null while they rest. */
  roundBeganAt: Instant | null = null;
  readonly #world: World;
  readonly #pool: Pool;
  readonly #callers = new Set<(error: Error) => void>();

  constructor(world: World, name: string) {
    this.#world = world;
    this.name = name;
    this.#pool = new Pool(world.database, this);
    const log = ({ error, orderId }: { error?: string; orderId?: string }, message: string): void => {
      if (error && BROKEN_CODE.test(error))
        world.history.surprise(world.journal.keyOf(orderId), `${message}: ${error}`);
    };
    this.payments = paymentsOn(this.#pool, {
      ...shopOptions(world, this),
      accounts: Object.fromEntries(world.everyAccount.map((account) => [account.name, account.newAdapter()])),
      migrate: false,
      clock: world.scheduler.clock(this),
      random: world.random,
      network: (request, timeoutMs) => {
        const account = world.everyAccount.find(({ simulator }) => request.url.startsWith(simulator.url));
        return account?.request(this, request, timeoutMs) ?? Promise.reject(new Error(`nothing is at ${request.url}`));
      },
      logger: { debug() {}, info() {}, warn: log, error: log },
    });
  }

  async boot(): Promise<void> {
    await this.payments.start({ workers: false });
    this.state = "running";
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
        if (error.code !== "database_unavailable")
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
      return kind === "kill" ? this.kill() : this.#stall(dice.pick(STALLS_MS));
    };
    return { when, strike };
  }

  async kill(): Promise<void> {
    this.state = "dead";
    this.#dropCallers();
    for (const session of this.#pool.sessions) await session.cut();
    this.#world.replace(this);
  }

  #stall(ms: number): void {
    const { scheduler, history } = this.#world;
    this.state = "stalled";
    this.#dropCallers();
    const open = [...this.#pool.sessions].filter(({ inTransaction }) => inTransaction);
    for (const session of open) scheduler.after(IDLE_TRANSACTION_MS, { run: () => session.cut() });
    const thaw = (): void => {
      if (this.state !== "stalled") return;
      history.note(null, `${this.name} goes on where it stalled`);
      this.state = "running";
      for (const task of this.parked.splice(0)) scheduler.post(task);
    };
    scheduler.after(ms, { run: thaw });
  }

  #dropCallers(): void {
    for (const reject of this.#callers) reject(new NoAnswer(`${this.name} gave no answer`));
    this.#callers.clear();
  }
}
