import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";

/** This run's build of src. */
export const distDirectory = inject("distDirectory");
const cliPath = join(distDirectory, "cli", "main.js");

export interface ProcessOptions {
  /** Added to the test's environment, from which DATABASE_URL, PORT and PAIDONCE_* are left out. */
  env?: Record<string, string | undefined>;
  /** Defaults to a new empty folder. */
  cwd?: string;
}

export interface ProcessResult {
  /** Null when a signal ended the process. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunningProcess {
  pid: number;
  cwd: string;
  exited: Promise<ProcessResult>;
  /** Both streams so far. */
  output(): string;
  /** Waits until either stream has matched. Fails with the output if the process ends first. */
  waitFor(pattern: RegExp): Promise<RegExpExecArray>;
  /** Signals this process alone, with SIGTERM by default, and waits for its end. */
  kill(signal?: NodeJS.Signals): Promise<ProcessResult>;
}

const OUTPUT_WAIT_MS = 90_000;
const DRAIN_WAIT_MS = 15_000;

/** Makes an empty folder that is removed when the test ends. */
export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "paidonce-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** Runs the real CLI to its end. */
export function runCli(args: string[], options?: ProcessOptions): Promise<ProcessResult> {
  return spawnCli(args, options).exited;
}

/** Starts the real CLI. Call it inside a test, whose end also ends the process. */
export function spawnCli(args: string[], options?: ProcessOptions): RunningProcess {
  return spawnNode([cliPath, ...args], options);
}

/** Like `spawnCli`, for any script. */
export function spawnNode(args: string[], { env, cwd = temporaryFolder() }: ProcessOptions = {}): RunningProcess {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(DATABASE_URL$|PORT$|PAIDONCE_)/.test(name));
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const seen = { stdout: "", stderr: "", both: "", hasEnded: false };
  const changes = new EventEmitter();
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      seen[stream] += text;
      seen.both += text;
      changes.emit("change");
    });
  }
  const exited = once(child, "close").then(([code]) => {
    seen.hasEnded = true;
    changes.emit("change");
    return { code, stdout: seen.stdout, stderr: seen.stderr };
  });
  if (child.pid === undefined) throw new Error(`Node did not start. Check that ${cwd} exists.`);

  function kill(signal: NodeJS.Signals = "SIGTERM"): Promise<ProcessResult> {
    child.kill(signal);
    return exited;
  }

  async function waitFor(pattern: RegExp): Promise<RegExpExecArray> {
    const signal = AbortSignal.timeout(OUTPUT_WAIT_MS);
    for (;;) {
      const match = pattern.exec(seen.both);
      if (match) return match;
      if (seen.hasEnded || signal.aborted) throw new Error(`The process never printed ${pattern}:\n${seen.both}`);
      await once(changes, "change", { signal }).catch(() => {});
    }
  }

  // SIGTERM comes first so that the process can stop its private PostgreSQL.
  onTestFinished(async () => {
    const timer = setTimeout(() => child.kill("SIGKILL"), DRAIN_WAIT_MS);
    await kill().finally(() => clearTimeout(timer));
  });
  return { pid: child.pid, cwd, exited, output: () => seen.both, waitFor, kill };
}
