import { type Clock, type Instant, SECOND } from "../../src/platform/time.ts";
import { Timeline } from "../../src/providers/simulator-kit/timeline.ts";
import type { Dice } from "./dice.ts";
import { signOnThisThread } from "./signatures.ts";

/** A process, as the scheduler sees it. A dead one's tasks are dropped, and a stalled one's are parked. */
export interface Owner {
  state: "booting" | "running" | "stalled" | "dead";
  parked: Task[];
}

export interface Task {
  owner?: Owner | undefined;
  /** May wait for real I/O. Nothing else runs until it is done. */
  run(): unknown;
}

/** Far above the busiest moment of any run. Past it, some work keeps making itself due. */
const STEPS_AN_INSTANT_MAX = 100_000;

/**
 * Runs one task at a time, in an order that the seed draws. Statements, requests, replies and timers are all tasks,
 * so nothing depends on how fast the machine is. Time moves only when no task is ready.
 */
export class Scheduler {
  now: Instant;
  readonly #dice: Dice;
  readonly #ready: Task[] = [];
  readonly #next: Task[] = [];
  readonly #late: Task[] = [];
  /** How often a late task goes before the others. */
  readonly #haste: number;
  readonly #timers = new Timeline<{ at: Instant; task: Task }>();

  constructor(dice: Dice, start: Instant) {
    this.#dice = dice;
    this.now = start;
    this.#haste = dice.pick([0.002, 0.005, 0.02]);
  }

  post(task: Task): void {
    this.#ready.push(task);
  }

  /** For the start of a batch, which grows while it waits. */
  postLate(task: Task): void {
    this.#late.push(task);
  }

  postNext(task: Task): void {
    this.#next.push(task);
  }

  /** Gives a function that calls it off. */
  after(ms: number, task: Task): () => void {
    const timer = { at: this.now + Math.max(Math.ceil(ms), 0), task };
    this.#timers.add(timer);
    return () => this.#timers.remove(timer);
  }

  clock(owner?: Owner): Clock {
    return {
      now: () => this.now,
      sleep: (ms, signal) =>
        new Promise((resolve) => {
          if (signal?.aborted) return resolve();
          // A timer may always fire late. Whole seconds let short waits end together.
          const cancel = this.after(Math.ceil(ms / SECOND) * SECOND, { owner, run: wake });
          signal?.addEventListener("abort", wake);
          function wake(): void {
            cancel();
            signal?.removeEventListener("abort", wake);
            resolve();
          }
        }),
    };
  }

  /** Runs tasks until `plot` is over. */
  async play(plot: () => Promise<void>): Promise<void> {
    const { setImmediate } = globalThis;
    // The engine's batchers start on setImmediate, which would race with PostgreSQL's answers.
    globalThis.setImmediate = ((run: () => void) => this.postLate({ run: () => void run() })) as typeof setImmediate;
    const restoreSigning = signOnThisThread();
    let over = false;
    const played = plot().finally(() => {
      over = true;
    });
    played.catch(() => {}); // Awaited below.
    try {
      for (let steps = 0; ; steps++) {
        // A tick comes only after every promise that can go on has done so.
        await new Promise(process.nextTick);
        if (over) return await played;
        if (steps > STEPS_AN_INSTANT_MAX) throw new Error("Work keeps coming although no time passes.");
        const task = this.#next.shift() ?? this.#draw();
        if (!task) {
          this.#advance();
          steps = 0;
        } else if (task.owner?.state === "stalled") task.owner.parked.push(task);
        else if (task.owner?.state !== "dead") await task.run();
      }
    } finally {
      globalThis.setImmediate = setImmediate;
      restoreSigning();
    }
  }

  #draw(): Task | undefined {
    const late = this.#ready.length === 0 || (this.#late.length > 0 && this.#dice.chance(this.#haste));
    const tasks = late ? this.#late : this.#ready;
    const last = tasks.pop();
    if (!last) return undefined;
    const index = this.#dice.between(0, tasks.length);
    const task = tasks[index];
    if (task) tasks[index] = last;
    return task ?? last;
  }

  #advance(): void {
    const { first } = this.#timers;
    if (!first) throw new Error("Everything is waiting, and nothing is left to wake it.");
    this.now = first.at;
    for (const { task } of this.#timers.takeUpTo(first.at)) this.post(task);
  }
}
