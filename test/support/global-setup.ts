import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type { TestProject } from "vitest/node";
import { Database } from "../../src/platform/database/database.ts";
import { migrate } from "../../src/platform/database/migrate.ts";
import { createLogger } from "../../src/platform/log.ts";
import { openThrowAwayDatabase } from "../../src/platform/private-database/index.ts";

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string;
    distDirectory: string;
  }
}

const ROOT = join(import.meta.dirname, "..", "..");

/** Gives the run one PostgreSQL and its own build, laid out like the installed package. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  await mkdir(join(ROOT, ".build"), { recursive: true });
  const folder = await mkdtemp(join(ROOT, ".build", "run-"));
  const building = build(folder);
  const starting = openThrowAwayDatabase({ settings: { max_connections: 400 } });
  async function teardown(): Promise<void> {
    const [database] = await Promise.allSettled([starting, building]);
    await rm(folder, { recursive: true, force: true });
    if (database.status === "fulfilled") await database.value.stop();
  }
  try {
    const [database, distDirectory] = await Promise.all([starting, building]);
    await createTemplate(database.url);
    project.provide("postgresUrl", database.url);
    project.provide("distDirectory", distDirectory);
  } catch (error) {
    await teardown();
    throw error;
  }
  project.onTestsRerun(async () => void (await compile(join(folder, "dist"))));
  return teardown;
}

/** Copying a schema is quicker than making one. */
async function createTemplate(serverUrl: string): Promise<void> {
  const server = new Database(serverUrl, createLogger());
  await server.query("create database migrated").finally(() => server.close());
  const template = new Database(new URL("/migrated", serverUrl).href, createLogger());
  await migrate(template).finally(() => template.close());
}

async function build(folder: string): Promise<string> {
  for (const name of ["package.json", "migrations"]) await symlink(join(ROOT, name), join(folder, name));
  return compile(join(folder, "dist"));
}

/** Types are `npm run typecheck`'s job. A fault in one file fails only the tests that load it. */
async function compile(dist: string): Promise<string> {
  const args = ["-p", ROOT, "--outDir", dist, "--noCheck", "--declaration", "false"];
  await promisify(execFile)(join(ROOT, "node_modules", ".bin", "tsc"), args).catch((error) => {
    if (!existsSync(dist)) throw new Error(`tsc built nothing:\n${error.stdout}`, { cause: error });
    console.warn(error.stdout);
  });
  return dist;
}
