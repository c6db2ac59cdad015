import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openPrivateDatabase, openThrowAwayDatabase } from "../../../src/platform/private-database/index.ts";
import { startProgram } from "../../../src/platform/private-database/programs.ts";
import { temporaryFolder } from "../../support/cli.ts";
import { queryOnce } from "../../support/database.ts";
import { openForTest, serverPid, spawnUser } from "./support.ts";

const KEEP = "CREATE TABLE kept AS SELECT 'é₦' AS text";
const READ = "SELECT text, length(text) FROM kept";
const KEPT = [{ text: "é₦", length: 2 }];

test("is durable, UTF-8 and closed, in an awkward folder below a private one", async () => {
  const parent = temporaryFolder();
  const directory = join(parent, `my shop's "$HOME" é ${"long".repeat(30)}`, ".paidonce");
  const user = spawnUser(directory, { LC_ALL: "xx_XX.ISO-8859-1", PGPORT: "1", PGDATA: "/missing" });
  const { url, dataDirectory } = await user.opened();
  const names = ["fsync", "listen_addresses", "server_encoding", "unix_socket_directories"];
  expect(await queryOnce(url, `SELECT ${names.map((name) => `current_setting('${name}') AS ${name}`)}`)).toEqual([
    { fsync: "on", listen_addresses: "127.0.0.1", server_encoding: "UTF8", unix_socket_directories: "" },
  ]);
  await expect(queryOnce(url.replace(/:\w+@/, ":wrong@"), "SELECT")).rejects.toThrow("password authentication failed");
  const modes = [parent, dataDirectory, join(directory, "postgres", "password")].map((path) => statSync(path).mode);
  expect(modes.map((mode) => mode & 0o777)).toEqual([0o700, 0o700, 0o600]);
  expect(statSync(directory).mode & 0o067).toBe(0);
});

test("processes that start at once share one server, and the last to leave stops it", async () => {
  const directory = join(temporaryFolder(), "shop");
  const others = Array.from({ length: 4 }, () => spawnUser(directory));
  const last = spawnUser(directory);
  const { url, dataDirectory } = await last.opened();
  for (const other of others) expect((await other.opened()).url).toBe(url);
  await queryOnce(url, KEEP);
  await Promise.all(others.map((other) => other.kill()));
  expect(await queryOnce(url, READ)).toEqual(KEPT);
  expect(await last.kill()).toMatchObject({ code: 0, stderr: "" });
  expect(serverPid(dataDirectory)).toBeUndefined();
  expect(await queryOnce((await openForTest({ directory })).url, READ)).toEqual(KEPT);
});

test("survives a parent killed during the first start, and adopts the server of one killed later", async () => {
  const directory = temporaryFolder();
  const first = spawnUser(directory);
  await expect.poll(() => existsSync(join(directory, "postgres", "data.draft", "PG_VERSION"))).toBe(true);
  await first.kill("SIGKILL");
  const second = spawnUser(directory);
  const { dataDirectory } = await second.opened();
  const orphan = serverPid(dataDirectory);
  await second.kill("SIGKILL");
  const database = await openForTest({ directory });
  expect(serverPid(dataDirectory)).toBe(orphan);
  await database.stop();
  expect(serverPid(dataDirectory)).toBeUndefined();
});

test("keeps committed data through a crash, a kill, a reused process id and a taken port", async () => {
  const database = await openForTest({ directory: temporaryFolder(), settings: { max_connections: 23 } });
  const { url, dataDirectory } = database;
  const pidFile = join(dataDirectory, "postmaster.pid");
  await queryOnce(url, KEEP);
  await database.crash();
  await expect(queryOnce(url, READ)).rejects.toThrow("ECONNREFUSED");
  expect((await database.run("pg_ctl", ["status"])).stdout).toContain("no server running");
  await database.start();
  expect(readFileSync(join(dataDirectory, "..", "server.log"), "utf8")).toContain("automatic recovery");
  expect(await queryOnce(url, "SHOW max_connections")).toEqual([{ max_connections: "23" }]);

  process.kill(Number(serverPid(dataDirectory)), "SIGKILL");
  await database.start();
  expect(await queryOnce(url, READ)).toEqual(KEPT);

  const stale = readFileSync(pidFile, "utf8");
  await database.crash();
  const { uid, gid } = statSync(dataDirectory);
  expect(statSync(await database.makeFolder())).toMatchObject({ uid, gid });
  const stranger = startProgram(["sleep", "120"], { account: { uid, gid } });
  onTestFinished(() => void stranger.kill());
  writeFileSync(pidFile, stale.replace(/\d+/, String(stranger.pid)));
  await database.start();
  expect(await queryOnce(url, READ)).toEqual(KEPT);

  await database.crash();
  const squatter = createServer().listen(Number(new URL(url).port), "127.0.0.1");
  onTestFinished(() => void squatter.close());
  await database.start();
  expect(database.url).not.toBe(url);
  expect(await queryOnce(database.url, READ)).toEqual(KEPT);
});

test("a throw-away database goes at stop, or with its killed parent", async () => {
  const user = spawnUser();
  const database = await openThrowAwayDatabase();
  await database.stop();
  await database.stop();
  const orphan = await user.opened();
  await user.kill("SIGKILL");
  for (const { url, dataDirectory } of [database, orphan]) {
    await expect.poll(() => existsSync(dirname(dirname(dataDirectory)))).toBe(false);
    await expect(queryOnce(url, "SELECT")).rejects.toThrow();
  }
});

test("names a wrong setting, a wrong password and a lost one", async () => {
  const directory = temporaryFolder();
  const password = join(directory, "postgres", "password");
  await expect(openPrivateDatabase({ directory, settings: { fsink: "on" } })).rejects.toThrow('parameter "fsink"');
  const database = await openForTest({ directory });
  await database.stop();
  writeFileSync(password, "wrong");
  await expect(openPrivateDatabase({ directory })).rejects.toThrow("refuses the password");
  expect(serverPid(database.dataDirectory)).toBeUndefined();
  writeFileSync(password, "");
  await expect(openPrivateDatabase({ directory })).rejects.toThrow("password is missing");
});

test("leaves alone data that it can't read, and says why", async () => {
  const directory = temporaryFolder();
  const data = join(directory, "postgres", "data");
  mkdirSync(data, { recursive: true });
  writeFileSync(join(data, "precious"), "");
  await expect(openPrivateDatabase({ directory })).rejects.toThrow("has no valid PG_VERSION");
  writeFileSync(join(data, "PG_VERSION"), "99\n");
  await expect(openPrivateDatabase({ directory })).rejects.toThrow(/needs PostgreSQL 99\. Found only version \d+/);
  expect(readdirSync(data).sort()).toEqual(["PG_VERSION", "precious"]);
  await expect(openPrivateDatabase({ directory: join(data, "precious") })).rejects.toThrow("is a folder of yours");
});
