import { execFile } from "node:child_process";
import { once } from "node:events";
import { appendFile, writeFile } from "node:fs/promises";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { openThrowAwayDatabase } from "../src/platform/private-database/index.ts";
import { listenOnLoopback } from "../src/providers/simulator-kit/server.ts";

const HOST = "127.0.0.1";

/** A primary and a synchronous standby behind one address, as a managed PostgreSQL has. */
export interface Cluster {
  url: string;
  /** Resets every connection, and tells how many there were. */
  cutConnections(): number;
  /** `pg_ctl stop -m immediate`, then crash recovery. */
  crash(): Promise<void>;
  /** Stops the primary for good with `-m immediate`, and promotes the standby. */
  failOver(): Promise<void>;
  /** On a connection of its own, which `cutConnections` spares. */
  query<Row>(text: string): Promise<Row[]>;
}

export async function startCluster(cleanup: AsyncDisposableStack): Promise<Cluster> {
  // With this default, only paidonce's own setting makes a commit wait for the disk and the standby.
  const settings = { synchronous_commit: "off", synchronous_standby_names: "*" };
  const primary = await openThrowAwayDatabase({ settings });
  cleanup.defer(primary.stop);
  const { username, password, port: primaryPort } = new URL(primary.url);
  const urlAt = (port: number): string => Object.assign(new URL(primary.url), { port }).href;

  const folder = await primary.makeFolder();
  const data = join(folder, "data");
  const standbyPort = await freePort();
  async function controlStandby(...args: string[]): Promise<void> {
    const { code, stderr } = await primary.run("pg_ctl", [...args, "-D", data, "-l", join(folder, "log")]);
    if (code !== 0) throw new Error(`pg_ctl ${args.join(" ")} failed on the standby: ${stderr}`);
  }
  // A cold copy, because not every PostgreSQL package has pg_basebackup.
  await primary.crash();
  await promisify(execFile)("cp", ["-a", primary.dataDirectory, data]);
  await writeFile(join(data, "standby.signal"), "");
  await appendFile(
    join(data, "postgresql.conf"),
    `port = ${standbyPort}
     listen_addresses = '${HOST}'
     unix_socket_directories = ''
     synchronous_commit = off
     wal_retrieve_retry_interval = 100ms
     primary_conninfo = 'host=${HOST} port=${primaryPort} user=${username} password=${password}'\n`,
  );
  await primary.start();
  cleanup.defer(() => primary.run("pg_ctl", ["stop", "-m", "immediate", "-D", data]));
  await controlStandby("start");

  let port = Number(primaryPort);
  const proxy = await startProxy(cleanup, () => port);
  async function query<Row>(text: string): Promise<Row[]> {
    const client = new pg.Client(urlAt(port));
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }
  return {
    url: urlAt(proxy.port),
    cutConnections: proxy.cut,
    query,
    async crash() {
      if (port === standbyPort) return controlStandby("restart", "-m", "immediate");
      await primary.crash();
      await primary.start();
    },
    async failOver() {
      await primary.crash();
      await controlStandby("promote");
      port = standbyPort;
    },
  };
}

export async function freePort(): Promise<number> {
  const { url, close } = await listenOnLoopback(() => {});
  close();
  return Number(new URL(url).port);
}

async function startProxy(
  cleanup: AsyncDisposableStack,
  target: () => number,
): Promise<{ port: number; cut(): number }> {
  const clients = new Set<Socket>();
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: HOST, port: target(), noDelay: true });
    clients.add(client);
    client.pipe(upstream).pipe(client);
    client.on("error", () => {});
    upstream.on("error", () => client.destroy());
    client.on("close", () => {
      clients.delete(client);
      upstream.destroy();
    });
  });
  await once(server.listen(0, HOST), "listening");
  function cut(): number {
    const open = [...clients].filter((client) => client.readyState === "open");
    for (const client of open) client.resetAndDestroy();
    return open.length;
  }
  cleanup.defer(() => {
    server.close();
    cut();
  });
  return { port: (server.address() as AddressInfo).port, cut };
}
