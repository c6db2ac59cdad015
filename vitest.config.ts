import { defineConfig } from "vitest/config";

const globalSetup = "test/support/global-setup.ts";

export default defineConfig({
  test: {
    // One more than two cores, as tests also wait for disks, sockets and child processes.
    maxWorkers: 3,
    // Each worker loads and warms up the engine once, not once a file. So no test may mock a module.
    isolate: false,
    setupFiles: "test/support/restore-process.ts",
    // These only end a hung test, so they leave room for a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    teardownTimeout: 60_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
    projects: [
      { extends: true, test: { name: "src", include: ["src/**/*.test.ts"] } },
      // Only these tests pay for a PostgreSQL and a build.
      {
        extends: true,
        test: { name: "test", include: ["test/**/*.test.ts"], exclude: ["test/upgrade"], globalSetup },
      },
      // It installs earlier releases from the repository's history, so `npm test` leaves it out.
      { extends: true, test: { name: "upgrade", include: ["test/upgrade/*.test.ts"], globalSetup } },
    ],
  },
});
