import type { StdioOptions } from "node:child_process";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, PaidonceError } from "../errors.ts";
import { systemRandom } from "../random.ts";
import { makeOwnedFolder, serverAccount } from "./account.ts";
import { claim, countClaims, withLock } from "./claims.ts";
import { layoutIn, makeFolders, prepareCluster, runIn, SUPERUSER } from "./cluster.ts";
import { setupError } from "./errors.ts";
import { type ProgramResult, startProgram } from "./programs.ts";
import { ensureRunning, HOST, type ServerSettings, stopServer, urlOf } from "./server.ts";

/** How to run the server. */
export interface ServerOptions {
  /** Applied when this process starts the server. One that is already running keeps its own. */
  settings?: ServerSettings;
  /** Where to look for PostgreSQL's programs, in place of the PATH and the usual folders. */
  searchFolders?: string[];
}

/** Where the private database lives, and how to run it. */
export interface PrivateDatabaseOptions extends ServerOptions {
  /** Made if missing. Everything goes in its `postgres` subfolder. */
  directory: string;
}

/** One user's hold on a private PostgreSQL. */
export interface PrivateDatabase {
  /** Connects as the superuser. It holds the password, so never log it. */
  readonly url: string;
  /** The folder of the PostgreSQL programs in use. */
  readonly binDirectory: string;
  readonly dataDirectory: string;
  /** Lets go, and stops the server if no other process uses it. Safe to call twice. */
  stop(): Promise<void>;
  /** Stops the server under all its users with no checkpoint, as `pg_ctl stop -m immediate` does. */
  crash(): Promise<void>;
  /** Starts the server again after a crash, at the same URL unless another program has taken the port. */
  start(): Promise<void>;
  /** Runs a program of `binDirectory` as the server's account, with the PG* variables set for this server. */
  run(program: string, args?: string[], stdio?: StdioOptions): Promise<ProgramResult>;
  /** Makes a new folder beside the data that `run`'s programs can write to, for a dump or a standby. */
  makeFolder(): Promise<string>;
}

/**
 * Starts the PostgreSQL kept in `directory`, creating it the first time, or joins the one running there.
 *
 * @example
 * const database = await openPrivateDatabase({ directory: ".paidonce" });
 * const pool = new pg.Pool({ connectionString: database.url });
 */
export async function openPrivateDatabase(options: PrivateDatabaseOptions): Promise<PrivateDatabase> {
  if (process.platform === "win32") throw setupError("It does not run on Windows. Use WSL, or set DATABASE_URL.");
  try {
    return await joinServer(options);
  } catch (error) {
    if (error instanceof PaidonceError) throw error;
    throw setupError(`${messageOf(error)}. Check that ${options.directory} is a folder of yours, or set DATABASE_URL.`);
  }
}

/** Starts a new PostgreSQL in a temporary folder. Both go at `stop()`, or when this process ends in any way. */
export async function openThrowAwayDatabase(options: ServerOptions = {}): Promise<PrivateDatabase> {
  const directory = resolve(tmpdir(), `paidonce-${systemRandom(16)}`);
  const sweeper = startCleaner(directory);
  const remove = async (): Promise<void> => {
    await rm(directory, { recursive: true, force: true });
    sweeper.cancel();
  };
  try {
    const database = await openPrivateDatabase({ ...options, directory });
    const { stop, crash } = database;
    // Data about to be deleted needs no last checkpoint.
    return Object.assign(database, { stop: onlyOnce(() => crash().then(stop).then(remove)) });
  } catch (error) {
    await remove();
    throw error;
  }
}

async function joinServer({
  directory,
  settings = {},
  searchFolders,
}: PrivateDatabaseOptions): Promise<PrivateDatabase> {
  const layout = layoutIn(directory);
  await makeFolders(layout.home, await serverAccount(layout.data));
  return withLock(layout.lock, async (lock) => {
    const cluster = await prepareCluster(layout, lock, searchFolders);
    let port = await ensureRunning(cluster, settings);
    const use = await claim(layout.users);
    return {
      get url(): string {
        return urlOf(cluster, port);
      },
      binDirectory: cluster.binDirectory,
      dataDirectory: layout.data,
      stop: onlyOnce(() =>
        withLock(layout.lock, async () => {
          await use.release();
          if ((await countClaims(layout.users)) === 0) await stopServer(cluster, "fast");
        }),
      ),
      crash: () => withLock(layout.lock, () => stopServer(cluster, "immediate")),
      async start(): Promise<void> {
        port = await withLock(layout.lock, () => ensureRunning(cluster, settings));
      },
      run(program: string, args: string[] = [], stdio?: StdioOptions): Promise<ProgramResult> {
        const login = { PGUSER: SUPERUSER, PGPASSWORD: cluster.password, PGDATABASE: "postgres" };
        return runIn(cluster, [program, ...args], { env: { PGHOST: HOST, PGPORT: String(port), ...login }, stdio });
      },
      async makeFolder(): Promise<string> {
        const folder = join(layout.home, `work-${systemRandom(8)}`);
        await makeOwnedFolder(folder, cluster.account);
        return folder;
      },
    };
  });
}

/** A shell that waits for its input to close, which happens however this process ends, and then cleans up. */
function startCleaner(directory: string): { cancel(): void } {
  const script = 'read _; kill -QUIT "$(head -n 1 "$1/postmaster.pid")"; sleep 1; rm -rf "$2"';
  const shell = startProgram(["sh", "-c", script, "sh", layoutIn(directory).data, directory], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  shell.unref();
  return { cancel: () => shell.kill() };
}

function onlyOnce(work: () => Promise<void>): () => Promise<void> {
  let result: Promise<void> | undefined;
  return () => {
    result ??= work();
    return result;
  };
}
