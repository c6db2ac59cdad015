import { createHash } from "node:crypto";
import type { Instant } from "../../src/platform/time.ts";

export interface Line {
  at: Instant;
  /** The key of the order that it is about. Null for what befalls everybody. */
  about: string | null;
  text: string;
}

/** What happened in one run, in order. */
export class History {
  readonly lines: Line[] = [];
  readonly faults: Record<string, number> = {};
  /** Errors that no planned fault explains. Each fails the run. */
  readonly surprises: Line[] = [];
  readonly #hash = createHash("sha256");
  readonly #now: () => Instant;

  constructor(now: () => Instant) {
    this.#now = now;
  }

  note(about: string | null, text: string): void {
    this.lines.push({ at: this.#now(), about, text });
    this.trace(`${about} ${text}`);
  }

  count(fault: string): void {
    this.faults[fault] = (this.faults[fault] ?? 0) + 1;
  }

  fault(kind: string, about: string | null, detail: string): void {
    this.count(kind);
    this.note(about, `FAULT ${kind}: ${detail}`);
  }

  surprise(about: string | null, text: string): void {
    this.surprises.push({ at: this.#now(), about, text });
  }

  /** Adds to the hash what is too much to read, such as every statement and request. */
  trace(text: string): void {
    this.#hash.update(`${this.#now()} ${text}\n`);
  }

  hash(): string {
    return this.#hash.copy().digest("hex").slice(0, 16);
  }
}
