import { PaidonceError } from "../../src/index.ts";
import { seededRandom } from "../../src/kit/testing/random.ts";
import type { Random } from "../../src/platform/random.ts";
import { HOUR, SECOND } from "../../src/platform/time.ts";
import type { StoreSimulator } from "../../src/providers/simulator-kit/store.ts";
import { Journal } from "../judge/journal.ts";
import { Account, ROTATED } from "./account.ts";
import { Database } from "./database.ts";
import type { Change } from "./deploys.ts";
import { Dice } from "./dice.ts";
import { History } from "./history.ts";
import { Process } from "./process.ts";
import { LOADED_PROVIDERS, type Provider } from "./providers.ts";
import { Scheduler } from "./scheduler.ts";
import { billingOf, LOADED_STORES, PRODUCT_ENTITLEMENTS, type Seller } from "./sellers.ts";
import type { Server } from "./server.ts";
import { drawTroubles, type Trouble } from "./troubles.ts";
import { CALM } from "./weather.ts";

const FIRST_DAY = Date.UTC(2027, 0, 1);

/** Everything in one run: the shop's processes, the providers, and time, which passes in ticks. */
export class World {
  readonly server: Server;
  readonly dice: Dice;
  readonly random: Random;
  readonly scheduler: Scheduler;
  readonly history: History;
  readonly database: Database;
  readonly journal = new Journal();
  readonly accounts: Account[] = [];
  /** Both are empty until `openStores`. */
  readonly stores: Account<StoreSimulator>[] = [];
  readonly sellers: Seller[] = [];
  readonly troubles: readonly Trouble[];
  readonly mode: "test" | "live";
  /** The keys of orders whose sender froze just before a request. */
  readonly frozenSending = new Set<string>();
  /** What staff and apps do again, should a restore have lost it. */
  readonly redoAfterRestore: (() => Promise<unknown>)[] = [];
  readonly sendsMail: boolean;
  weather = CALM;
  /** Buyers, staff and webhooks that have not finished. */
  busy = 0;
  #processes: Process[] = [];
  #down = false;
  #strikesLeft = { hangs: 6, freezes: 3 };
  /** What processes that start now are given. */
  #change: Change | null = null;
  #lives = 0;
  #lastPort = 100;
  /** Who waits for each of the coming ticks. */
  readonly #sleepers: (() => void)[][] = [];

  constructor(server: Server, seed: number, troubles?: readonly Trouble[]) {
    this.server = server;
    this.dice = new Dice(seed);
    this.random = seededRandom(~seed);
    this.scheduler = new Scheduler(this.dice, FIRST_DAY + this.dice.between(0, 365 * 24) * HOUR);
    this.history = new History(() => this.scheduler.now);
    this.database = new Database(this);
    this.database.overlapChance = this.dice.pick([0.01, 0.03, 0.15]);
    this.journal.checksStock = this.dice.chance(0.25);
    const drawn = drawTroubles(this.dice);
    this.troubles = troubles ?? drawn;
    this.mode = this.troubles.includes("deploys") ? "live" : "test";
    this.sendsMail = this.dice.chance(0.5);
    this.#openAccounts(seed);
  }

  /** Seeds take the providers in turn. A second account takes the same currency, so that a buyer can switch. */
  #openAccounts(seed: number): void {
    const first = LOADED_PROVIDERS[seed % LOADED_PROVIDERS.length] as Provider;
    this.#openAccount(first);
    this.#openAccount(this.dice.pick(LOADED_PROVIDERS.filter(({ currency }) => currency === first.currency)));
    if (this.dice.chance(0.5)) this.#openAccount(this.dice.pick(LOADED_PROVIDERS));
  }

  #openAccount(provider: Provider): void {
    const account = this.#newAccount(provider, `${provider.name}-${this.accounts.length + 1}`, this.mode);
    account.simulator.faults.slowRefunds = this.dice.chance(0.3);
    account.simulator.faults.feeDelayMs = this.dice.chance(0.1) ? 2 * HOUR : 0;
    // Some simulators have one merchant, which a shop can't list twice.
    if (!this.accounts.some(({ can }) => can.secrets[0] === account.can.secrets[0])) this.accounts.push(account);
  }

  #newAccount({ newSimulator, newAdapter }: Provider, name: string, mode: World["mode"]): Account {
    // Nothing listens at this address. Requests for it are handed to the simulator.
    const url = `http://127.0.0.1:${++this.#lastPort}`;
    const simulator = newSimulator({ clock: this.scheduler.clock(), random: this.random, url, mode });
    const { provider: _, ...settings } = simulator.settings;
    const requestsPerSecond = this.dice.chance(0.05) ? 100 : 100_000;
    const products = billingOf(simulator) && { entitlements: PRODUCT_ENTITLEMENTS };
    const bearer = Object.entries(settings).find(([key]) => key === "secretKey" || key === "apiKey");
    const rotation = bearer && { [bearer[0]]: `${bearer[1]}${ROTATED}` };
    return new Account(this, name, simulator, (rotated) =>
      newAdapter({ ...settings, ...products, ...(rotated && rotation), requestsPerSecond } as never),
    );
  }

  /** The same provider under a key that is not this account's. */
  twinOf(account: Account, kind: "test" | "other"): Account {
    return account.twins.getOrInsertComputed(kind, () => {
      const provider = LOADED_PROVIDERS.find(({ name }) => name === account.simulator.provider) as Provider;
      const twin = this.#newAccount(provider, account.name, kind === "test" ? "test" : this.mode);
      twin.isStranger = true;
      return twin.can.secrets[0] === account.can.secrets[0] && twin.can.mode === account.can.mode ? account : twin;
    });
  }

  /** Adds every store, and a provider with billing if the seed drew none. Call it before any process starts. */
  openStores(): void {
    const biller = LOADED_PROVIDERS.find(({ newSimulator }) => billingOf(newSimulator()));
    if (biller && !this.accounts.some(({ simulator }) => billingOf(simulator))) this.#openAccount(biller);
    for (const { name, simulator } of this.accounts) {
      const actions = billingOf(simulator);
      if (actions) this.sellers.push({ name, actions, store: null, relays: false });
    }
    for (const { name, newSimulator, newAdapter } of LOADED_STORES) {
      const url = `http://127.0.0.1:${++this.#lastPort}`;
      const store = newSimulator({ clock: this.scheduler.clock(), random: this.random, url, mode: this.mode });
      const { provider: _, ...settings } = store.settings;
      const account = new Account(this, name, store, () =>
        newAdapter({ ...settings, requestsPerSecond: 100_000 } as never),
      );
      this.stores.push(account);
      this.sellers.push({ name, actions: store, store, relays: account.can.purchases?.relays === true });
    }
  }

  get everyAccount(): (Account | Account<StoreSimulator>)[] {
    return [...this.accounts, ...this.stores];
  }

  /** A start reads files, so nothing else runs meanwhile, and it can't wait for a lock. */
  startProcess(delayMs = 0): void {
    const run = async (): Promise<void> => {
      if (this.#down) return void this.scheduler.after(HOUR, { run });
      if (this.database.open.size > 0) return this.startProcess(Math.max(Math.ceil(delayMs * 1.5), SECOND));
      const process = new Process(this, `process ${++this.#lives}`, this.#change);
      try {
        await process.boot();
        this.#processes.push(process);
      } catch (error) {
        if (!process.change || !(error instanceof PaidonceError)) throw error;
        // An orchestrator keeps to the old release when the new one won't start.
        this.history.fault(`start refused with ${process.change.kind}`, null, error.message);
        process.state = "dead";
        this.#change = null;
        this.startProcess();
      }
    };
    this.scheduler.after(delayMs, { run });
  }

  replace(dead: Process): void {
    this.#processes = this.#processes.filter((process) => process !== dead);
    this.startProcess(this.dice.pick([1, 1, 30]) * SECOND);
  }

  /** Kills the chosen processes. Their successors, and all that start later, have `change`. */
  restart(chosen: (process: Process) => boolean, change: Change | null): void {
    this.#change = change;
    for (const process of this.#processes.filter(chosen))
      this.scheduler.post({ run: () => process.state !== "dead" && process.kill() });
  }

  /** Kills every process, and starts none until `ms` have passed. */
  goDown(ms: number): void {
    this.history.fault("downtime", null, `every process is gone for ${ms / HOUR} h`);
    this.#down = true;
    this.restart(() => true, this.#change);
    const run = (): void => {
      this.#down = false;
    };
    this.scheduler.after(ms, { run });
  }

  /** As a load balancer chooses. */
  anyProcess(): Process | undefined {
    const running = this.#processes.filter(({ state }) => state === "running");
    return running.length > 0 ? this.dice.pick(running) : undefined;
  }

  spawn(actor: () => Promise<void>): void {
    this.busy++;
    actor()
      .catch((error) => this.history.surprise(null, `An actor threw: ${error.stack}`))
      .finally(() => this.busy--);
  }

  /** Zero ticks only lets others go first. */
  wait(ticks: number): Promise<void> {
    return new Promise((run) => {
      if (ticks === 0) return this.scheduler.post({ run });
      while (this.#sleepers.length < ticks) this.#sleepers.push([]);
      this.#sleepers[ticks - 1]?.push(run);
    });
  }

  /** Lets `gapMs` pass. Then all who waited for this tick act at once, and the workers with them. */
  async tick(gapMs: number): Promise<void> {
    await this.scheduler.clock().sleep(gapMs);
    for (const account of this.everyAccount) account.drawMood();
    for (const run of this.#sleepers.shift() ?? []) this.scheduler.post({ run });
    const first = this.anyProcess();
    // As an orchestrator does when every process fails its health check.
    if (!first && !this.#down && this.#processes.length > 0) this.startProcess();
    for (const process of this.#processes) {
      if (process === first || this.dice.chance(this.weather.mishap > 0 ? 0.5 : 0.1)) process.work();
    }
  }

  /** Whether a hang or a freeze strikes now. A run has only a few, since each lasts. */
  strikes(trouble: "hangs" | "freezes", chance: number): boolean {
    if (this.weather === CALM || !this.troubles.includes(trouble) || this.#strikesLeft[trouble] === 0) return false;
    if (!this.dice.chance(chance)) return false;
    this.#strikesLeft[trouble]--;
    return true;
  }

  /** Runs something that waits for real I/O, with nothing else running meanwhile. */
  alone<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => this.scheduler.post({ run: () => work().then(resolve, reject) }));
  }

  /** A read by somebody outside the shop's processes. */
  read<Row>(text: string, values: unknown[]): Promise<Row[]> {
    return this.alone(() => this.server.query<Row>(text, values));
  }
}
