import { existsSync } from "node:fs";
import { chown, mkdir, open, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { systemRandom } from "../random.ts";
import { identityReaching, letThrough, makeOwnedFolder, serverAccount } from "./account.ts";
import { findBinaries } from "./binaries.ts";
import type { Claim } from "./claims.ts";
import { ifMissing, setupError } from "./errors.ts";
import { type Account, type Identity, type ProgramOptions, type ProgramResult, runProgram } from "./programs.ts";

export const SUPERUSER = "paidonce";

/** What the private PostgreSQL keeps on disk, all below `home`. */
export type Layout = Record<"home" | "data" | "password" | "port" | "log" | "lock" | "users" | "server", string>;

/** A data folder, with the programs and the account that can run it. */
export interface Cluster {
  layout: Layout;
  binDirectory: string;
  account: Account | undefined;
  identity: Identity;
  password: string;
}

export function layoutIn(directory: string): Layout {
  const home = resolve(directory, "postgres");
  return {
    home,
    data: join(home, "data"),
    password: join(home, "password"),
    port: join(home, "port"),
    log: join(home, "server.log"),
    lock: join(home, "lock"),
    users: join(home, "users"),
    server: join(home, "server"),
  };
}

/** Makes whichever folders are missing, closed to other users. One that exists is left as it is. */
export async function makeFolders(folder: string, account: Account | undefined): Promise<void> {
  if (existsSync(folder)) return;
  await makeFolders(resolve(folder, ".."), account);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await letThrough(folder, account);
}

/** Finds the cluster on disk, or creates it. */
export async function prepareCluster(layout: Layout, lock: Claim, searchFolders?: string[]): Promise<Cluster> {
  const major = await readMajor(layout.data);
  const data = major === undefined ? undefined : { major, directory: layout.data };
  const binDirectory = await findBinaries({ data, searchFolders });
  const account = await serverAccount(layout.data);
  const identity = await identityReaching([layout.home, join(binDirectory, "postgres")], account);
  const password = data ? await readPassword(layout) : systemRandom(48);
  const cluster = { layout, binDirectory, account, identity, password };
  if (!data) await initialise(cluster, lock);
  return cluster;
}

export function runIn(
  cluster: Cluster,
  [program, ...args]: string[],
  options?: ProgramOptions,
): Promise<ProgramResult> {
  return runProgram([resolve(cluster.binDirectory, program ?? ""), ...args], {
    ...cluster.identity,
    ...options,
    env: { PGDATA: cluster.layout.data, ...options?.env },
  });
}

async function readMajor(dataDirectory: string): Promise<number | undefined> {
  if (!existsSync(dataDirectory)) return undefined;
  const major = Number(await readFile(join(dataDirectory, "PG_VERSION"), "utf8").catch(ifMissing));
  if (major > 0) return major;
  throw setupError(
    `${dataDirectory} has no valid PG_VERSION. Restore it from a backup, or move it away to start anew.`,
  );
}

async function readPassword(layout: Layout): Promise<string> {
  const password = (await readFile(layout.password, "utf8").catch(ifMissing))?.trim();
  if (password) return password;
  throw setupError(`Its password is missing from ${layout.password}. Restore that file from a backup.`);
}

/** The data folder gets its name only when whole, so a first start that was cut short leaves just a draft. */
async function initialise(cluster: Cluster, lock: Claim): Promise<void> {
  const { layout, account, password } = cluster;
  const draft = `${layout.data}.draft`;
  await rm(draft, { recursive: true, force: true });
  await makeOwnedFolder(draft, account);
  await writeFile(layout.password, password, { mode: 0o600, flush: true });
  if (account) await chown(layout.password, account.uid, account.gid);
  const access = [`--username=${SUPERUSER}`, `--pwfile=${layout.password}`, "--auth=scram-sha-256"];
  const { code, stderr } = await runIn(cluster, ["initdb", "--encoding=UTF8", "--locale=C", ...access], {
    env: { PGDATA: draft },
    // If we are killed, initdb holds the lock until it ends, so nobody clears the draft under it.
    stdio: ["ignore", "ignore", "pipe", lock.descriptor],
  });
  if (code !== 0) throw setupError(`Mend what initdb reports, or set DATABASE_URL:\n${stderr.trim()}`);
  await rename(draft, layout.data);
  // A power cut must not turn data with payments in it back into a draft.
  const home = await open(layout.home);
  await home.sync().finally(() => home.close());
}
