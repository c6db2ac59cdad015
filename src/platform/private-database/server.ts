import { once } from "node:events";
import { closeSync } from "node:fs";
import { open, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import pg from "pg";
import { messageOf } from "../errors.ts";
import { systemRandom } from "../random.ts";
import { MINUTE, SECOND, systemClock } from "../time.ts";
import { claim, countClaims } from "./claims.ts";
import { type Cluster, runIn, SUPERUSER } from "./cluster.ts";
import { hasCode, ifMissing, setupError } from "./errors.ts";
import { startProgram } from "./programs.ts";

/** PostgreSQL settings by name, such as `{ max_connections: 200 }`. */
export type ServerSettings = Record<string, string | number | boolean>;

export const HOST = "127.0.0.1";
/** Below the ports that systems give to outgoing connections, so that none takes ours during a restart. */
const PORTS = { first: 20_000, count: 12_000 };
/** Outlasts crash recovery, or a last checkpoint, on a slow disk. */
const WAIT_MS = 5 * MINUTE;
const POLL_MS = 25;
/** Outlasts a lost race for a port, and the backends of a killed server, which take a moment to notice. */
const RELAUNCH_WINDOW_MS = 10 * SECOND;
const TEMPORARY_FAILURE = /could not bind|already exists|still in use/;
const WRONG_PASSWORD = "28P01";

export function urlOf({ password }: Cluster, port: number): string {
  return `postgres://${SUPERUSER}:${encodeURIComponent(password)}@${HOST}:${port}/postgres?sslmode=disable`;
}

/** Adopts the running server or starts one, and gives its port once it takes connections. Needs the lock. */
export async function ensureRunning(cluster: Cluster, settings: ServerSettings): Promise<number> {
  const startedAt = systemClock.now();
  let launched: Launch | undefined;
  let refusal = "it did not open its port";
  while (systemClock.now() < startedAt + WAIT_MS) {
    if (launched?.hasExited) {
      const report = (await readFile(cluster.layout.log)).subarray(launched.logOffset).toString().trim();
      if (!TEMPORARY_FAILURE.test(report) || systemClock.now() > startedAt + RELAUNCH_WINDOW_MS) {
        throw setupError(`Mend what it reports in ${cluster.layout.log}:\n${report.split("\n").slice(-8).join("\n")}`);
      }
      launched = undefined;
      await systemClock.sleep(10 * POLL_MS);
    }
    if (!launched && (await clearIfDead(cluster))) launched = await launch(cluster, settings);
    const { port, isReady } = await readPidFile(cluster);
    try {
      if (isReady) return await connect(cluster, port);
    } catch (error) {
      refusal = messageOf(error);
      // The pid file of a crashed server says "ready" until the new one replaces it.
      const isOurs = !launched || launched.pid === (await readPidFile(cluster)).pid;
      if (isOurs && hasCode(error, WRONG_PASSWORD)) {
        if (launched) await stopServer(cluster, "fast");
        throw setupError(`It refuses the password in ${cluster.layout.password}. Restore that file from a backup.`);
      }
      if (!launched && systemClock.now() > startedAt + RELAUNCH_WINDOW_MS && hasCode(error, "ECONNREFUSED")) {
        throw setupError(
          `It runs but does not answer on port ${port}. Stop whatever uses ${cluster.layout.data}, such as another container.`,
        );
      }
    }
    await systemClock.sleep(POLL_MS);
  }
  throw setupError(`It is not ready after ${WAIT_MS / MINUTE} minutes: ${refusal}. See ${cluster.layout.log}.`);
}

/** Needs the lock. "immediate" skips the last checkpoint, as a crash would. */
export async function stopServer(cluster: Cluster, mode: "fast" | "immediate"): Promise<void> {
  const { code, stderr } = await runIn(cluster, ["pg_ctl", "stop", `--mode=${mode}`, `--timeout=${WAIT_MS / SECOND}`]);
  if (code !== 0 && (await pidIsAlive(cluster))) {
    throw setupError(`It did not stop: ${stderr.trim()}. See ${cluster.layout.log}.`);
  }
}

/** Removes what a dead server left behind, and tells whether a new one can start. */
async function clearIfDead(cluster: Cluster): Promise<boolean> {
  if ((await countClaims(cluster.layout.server)) > 0) return false;
  if (!(await pidIsAlive(cluster))) return true;
  // A server started by hand holds no claim, but it does hold its port.
  const { port } = await readPidFile(cluster);
  if (port > 0 && !(await isFree(port))) return false;
  // After a reboot the old id can belong to any program, which PostgreSQL would take for a running server.
  await rm(join(cluster.layout.data, "postmaster.pid"), { force: true });
  return true;
}

async function pidIsAlive(cluster: Cluster): Promise<boolean> {
  return (await runIn(cluster, ["pg_ctl", "status"])).code === 0;
}

async function readPidFile({ layout }: Cluster): Promise<{ pid: number; port: number; isReady: boolean }> {
  const text = await readFile(join(layout.data, "postmaster.pid"), "utf8").catch(ifMissing);
  const lines = text?.split("\n") ?? [];
  return { pid: Number(lines[0]), port: Number(lines[3]), isReady: /^(ready|standby)/.test(lines[7] ?? "") };
}

async function connect(cluster: Cluster, port: number): Promise<number> {
  const client = new pg.Client({ connectionString: urlOf(cluster, port), connectionTimeoutMillis: 10 * SECOND });
  client.on("error", () => {});
  await client.connect().finally(() => client.end());
  return port;
}

interface Launch {
  pid: number | undefined;
  hasExited: boolean;
  logOffset: number;
}

async function launch(cluster: Cluster, settings: ServerSettings): Promise<Launch> {
  const { layout, binDirectory, identity } = cluster;
  const port = await choosePort(layout.port);
  // No Unix socket: its path may have only about 100 bytes, which a deep project folder exceeds.
  // The user shares its name with our schema, where the default search path would put the shop's own tables.
  const all = {
    fsync: "on",
    search_path: "public",
    // An error's details quote whole rows, and the log outlives an erasure.
    log_error_verbosity: "terse",
    log_min_error_statement: "panic",
    ...settings,
    listen_addresses: HOST,
    port,
    unix_socket_directories: "",
  };
  const args = Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  const log = await open(layout.log, "a", 0o600);
  // Every process of the server inherits this claim, so it lasts exactly as long as the last of them.
  const { descriptor } = await claim(layout.server);
  try {
    const logOffset = (await log.stat()).size;
    const child = startProgram([join(binDirectory, "postgres"), ...args], {
      ...identity,
      env: { PGDATA: layout.data },
      stdio: ["ignore", log.fd, log.fd, descriptor],
    });
    const launched = { pid: child.pid, hasExited: false, logOffset };
    child.once("exit", () => {
      launched.hasExited = true;
    });
    await once(child, "spawn");
    child.unref();
    return launched;
  } finally {
    closeSync(descriptor);
    await log.close();
  }
}

/** Keeps the last port while it is free, so that a URL stays good across a restart. */
async function choosePort(file: string): Promise<number> {
  let port = Number(await readFile(file, "utf8").catch(ifMissing));
  while (!(port >= PORTS.first && port < PORTS.first + PORTS.count && (await isFree(port)))) {
    port = PORTS.first + (Number.parseInt(systemRandom(6), 16) % PORTS.count);
  }
  await writeFile(file, String(port), { mode: 0o600 });
  return port;
}

async function isFree(port: number): Promise<boolean> {
  const probe = createServer((socket) => socket.destroy()).listen(port, HOST);
  try {
    await once(probe, "listening");
  } catch (error) {
    if (hasCode(error, "EADDRINUSE")) return false;
    throw error;
  }
  await once(probe.close(), "close");
  return true;
}
