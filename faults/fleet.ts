import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { SECOND, systemClock } from "../src/platform/time.ts";

const START_MS_MAX = 120 * SECOND;
const LOG_KEPT_MAX = 2000;

/** One `paidonce serve`, and its successors. */
export class Server {
  /** Unset while it is down. */
  url: string | undefined;
  /** The last output of each process that ended when nobody had killed it. */
  readonly deaths: string[] = [];
  #child: ChildProcess | undefined;
  #isRetired = false;
  readonly #args: string[];
  readonly #folder: string;

  constructor(cleanup: AsyncDisposableStack, cli: string, folder: string) {
    this.#args = [cli, "serve", "--port", "0"];
    this.#folder = folder;
    cleanup.defer(() => {
      this.#isRetired = true;
      return this.kill();
    });
  }

  /** Starts it as a supervisor would: again and again while the database is away. */
  async start(): Promise<void> {
    const deadline = systemClock.now() + START_MS_MAX;
    while (!this.#isRetired) {
      const failure = await this.#launch();
      if (failure === undefined) return;
      if (!failure.includes("The database can't be used") || systemClock.now() > deadline) {
        throw new Error(`paidonce serve did not start:\n${failure}`);
      }
    }
  }

  /** Gives the exit code, which is null where the signal itself ended it. */
  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<number | null> {
    const child = this.#child;
    this.#child = undefined;
    this.url = undefined;
    return child?.kill(signal) ? (await once(child, "exit"))[0] : null;
  }

  /** Stops it with SIGSTOP, and lets it go on after `ms`. Meanwhile it gets no new requests, as behind a load balancer. */
  async freeze(ms: number): Promise<void> {
    const { url } = this;
    const child = this.#child;
    this.url = undefined;
    child?.kill("SIGSTOP");
    await systemClock.sleep(ms);
    if (child?.kill("SIGCONT") && this.#child === child) this.url = url;
  }

  signal(name: NodeJS.Signals): void {
    this.#child?.kill(name);
  }

  /** Gives the output if it ends before it listens. */
  #launch(): Promise<string | undefined> {
    const child = spawn(process.execPath, this.#args, { cwd: this.#folder, env: { PATH: process.env.PATH } });
    this.#child = child;
    let output = "";
    return new Promise((resolve) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (text: string) => {
          const url = /listening on (\S+)\n/.exec(output + text)?.[1];
          output = (output + text).slice(-LOG_KEPT_MAX);
          if (!url || this.#child !== child) return;
          this.url = url;
          resolve(undefined);
        });
      }
      child.on("close", () => {
        if (this.#child !== child) return resolve(undefined);
        if (this.url) this.deaths.push(output);
        this.url = undefined;
        resolve(output);
      });
    });
  }
}
