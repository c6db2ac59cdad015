import { spawn } from "node:child_process";
import { once } from "node:events";
import { stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pg from "pg";
import type { PrivateDatabase } from "../src/platform/private-database/index.ts";
import { freePort } from "./cluster.ts";

/** Far fewer than the processes' own pools add up to, so that every connection keeps changing hands. */
const POOL_SIZE = 5;

// PgBouncer itself carries `application_name` from one client to the next.
const SESSION_STATE = `
  select 'listens on ' || pg_listening_channels() as state
  union all select 'has prepared ' || name from pg_prepared_statements
  union all select 'has set ' || name from pg_settings where source = 'session' and name <> 'application_name'
  union all select 'holds an advisory lock' from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()`;

export interface Pooler {
  url: string;
  /** What PgBouncer complained of, and what was left on its connections for their next user to meet. */
  problems(): Promise<string[]>;
}

/** Real PgBouncer in transaction mode, with its other settings left at their defaults. */
export async function startPooler(
  cleanup: AsyncDisposableStack,
  server: PrivateDatabase,
  database: string,
): Promise<Pooler> {
  const { hostname, port, username, password } = new URL(database);
  const url = Object.assign(new URL(database), { port: await freePort() });
  const folder = await server.makeFolder();
  await writeFile(join(folder, "users"), `"${username}" "${password}"\n`);
  const settings = [
    "[databases]",
    `* = host=${hostname} port=${port}`,
    "[pgbouncer]",
    `listen_addr = ${hostname}`,
    `listen_port = ${url.port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    "auth_file = users",
    "pool_mode = transaction",
    `default_pool_size = ${POOL_SIZE}`,
  ];
  await writeFile(join(folder, "pgbouncer.ini"), `${settings.join("\n")}\n`);

  // Like PostgreSQL, it refuses to run as root. Debian keeps it off an ordinary user's PATH.
  const { uid, gid } = await stat(folder);
  const child = spawn("pgbouncer", ["pgbouncer.ini"], {
    cwd: folder,
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    ...(process.getuid?.() === 0 && { uid, gid }),
  });
  cleanup.defer(() => child.kill("SIGKILL") && once(child, "exit"));
  let log = "";
  await new Promise<void>((resolve, reject) => {
    child.on("error", ({ message }) => reject(new Error(`PgBouncer did not start (${message}). Is it installed?`)));
    child.on("close", () => reject(new Error(`PgBouncer did not start:\n${log}`)));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      log += text;
      if (log.includes("process up")) resolve();
    });
  });

  async function problems(): Promise<string[]> {
    const found = [...log.matchAll(/ (?:WARNING|ERROR) (?:\S+: \S+ )?(.*)/g)].map(
      ([, text]) => `PgBouncer says: ${text}`,
    );
    // An open transaction keeps its connection, so together these see them all.
    const clients = Array.from({ length: POOL_SIZE }, () => new pg.Client(url.href));
    try {
      for (const client of clients) {
        await client.connect();
        await client.query("begin");
        for (const { state } of (await client.query(SESSION_STATE)).rows) found.push(`a pooled connection ${state}`);
      }
    } finally {
      await Promise.all(clients.map((client) => client.end()));
    }
    return [...new Set(found)];
  }
  return { url: url.href, problems };
}
