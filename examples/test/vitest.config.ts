import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    root: import.meta.dirname,
    // These only end a hung test, so they leave room for a busy machine.
    testTimeout: 300_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
    maxWorkers: 2,
    globalSetup: "global-setup.ts",
  },
});
