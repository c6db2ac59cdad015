import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";

export interface Account {
  uid: number;
  gid: number;
}

/** How to start a program: as another account, or behind a wrapper that switches to one. */
export interface Identity {
  account?: Account;
  wrapper?: string[];
}

export interface ProgramOptions extends Identity {
  cwd?: string;
  env?: Record<string, string>;
  stdio?: StdioOptions;
}

/** How a program ended. `code` is null when it could not start or a signal ended it. */
export interface ProgramResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export function startProgram(command: string[], options: ProgramOptions = {}): ChildProcess {
  const { account, wrapper = [], cwd = "/", env, stdio = ["ignore", "pipe", "pipe"] } = options;
  const [file = "", ...args] = [...wrapper, ...command];
  const { PATH, LD_LIBRARY_PATH } = process.env;
  return spawn(file, args, {
    ...account,
    cwd,
    stdio,
    // Ctrl-C must reach only the parent, which still needs its database while it drains.
    detached: true,
    // The parent's provider keys, locale and PG* variables stay with the parent.
    env: { PATH: `/usr/bin:/bin:${PATH}`, LD_LIBRARY_PATH, LC_ALL: "C", TZ: "UTC", ...env },
  });
}

export async function runProgram(command: string[], options: ProgramOptions = {}): Promise<ProgramResult> {
  const result: ProgramResult = { code: null, stdout: "", stderr: "" };
  try {
    const child = startProgram(command, options);
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream]?.setEncoding("utf8").on("data", (text: string) => {
        result[stream] += text;
      });
    }
    [result.code] = await once(child, "close");
  } catch (error) {
    result.stderr = String(error);
  }
  return result;
}
