import { closeSync, constants, openSync } from "node:fs";
import { mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { systemRandom } from "../random.ts";
import { MINUTE, systemClock } from "../time.ts";
import { hasCode, ifMissing, setupError } from "./errors.ts";
import { runProgram } from "./programs.ts";

/**
 * A named pipe that its process holds open. The kernel closes it however the process dies, so a claim can't go
 * stale, as a file of process ids does after a reboot or in a new container.
 */
export interface Claim {
  /** A child that inherits this descriptor keeps the claim alive. */
  descriptor: number;
  release(): Promise<void>;
}

const SUFFIX = ".claim";
/** Outlasts another process's first start, or its crash recovery, on a slow disk. */
const LOCK_WAIT_MS = 6 * MINUTE;

export async function claim(folder: string): Promise<Claim> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const draft = join(folder, `${process.pid}-${systemRandom(12)}`);
  // Writable by all, so that the folder's owner can test a claim that root made under sudo.
  const { code, stderr } = await runProgram(["mkfifo", "-m", "622", draft]);
  if (code !== 0) throw setupError(`${stderr.trim()}. Keep it on a local disk that you can write to.`);
  // A bare descriptor, because Node closes a FileHandle that is no longer referenced.
  const descriptor = openSync(draft, constants.O_RDONLY | constants.O_NONBLOCK);
  // It gets its name only once held, or it could be swept away as dead.
  await rename(draft, draft + SUFFIX);
  return {
    descriptor,
    async release(): Promise<void> {
      await rm(draft + SUFFIX, { force: true });
      closeSync(descriptor);
    },
  };
}

/** Counts the live claims, and sweeps away those of dead processes. */
export async function countClaims(folder: string): Promise<number> {
  const names = ((await readdir(folder).catch(ifMissing)) ?? []).filter((name) => name.endsWith(SUFFIX));
  const held = await Promise.all(names.map((name) => isHeld(join(folder, name))));
  return held.filter(Boolean).length;
}

async function isHeld(path: string): Promise<boolean> {
  try {
    await (await open(path, constants.O_WRONLY | constants.O_NONBLOCK)).close();
    return true;
  } catch (error) {
    if (!hasCode(error, "ENXIO", "ENOENT")) throw error;
    await rm(path, { force: true });
    return false;
  }
}

/** Runs `work` while holding the only claim in `folder`. Two processes that see each other's claim both withdraw, and try again. */
export async function withLock<Result>(folder: string, work: (lock: Claim) => Promise<Result>): Promise<Result> {
  const deadline = systemClock.now() + LOCK_WAIT_MS;
  while (systemClock.now() < deadline) {
    const lock = await claim(folder);
    try {
      if ((await countClaims(folder)) === 1) return await work(lock);
    } finally {
      await lock.release();
    }
    do await systemClock.sleep(10 + Number.parseInt(systemRandom(2), 16) / 2);
    while ((await countClaims(folder)) > 0 && systemClock.now() < deadline);
  }
  throw setupError(`Another process is stuck starting or stopping it. End the one whose id is listed in ${folder}.`);
}
