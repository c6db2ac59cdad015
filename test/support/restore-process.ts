import { afterAll } from "vitest";

// Test files share a process, so each leaves its folder and environment as it found them.
const folder = process.cwd();
const environment = { ...process.env };

afterAll(() => {
  process.chdir(folder);
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  Object.assign(process.env, environment);
});
