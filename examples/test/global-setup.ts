import type { TestProject } from "vitest/node";
import { openThrowAwayDatabase } from "../../src/platform/private-database/index.ts";

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const { url, stop } = await openThrowAwayDatabase();
  project.provide("postgresUrl", url);
  return stop;
}
