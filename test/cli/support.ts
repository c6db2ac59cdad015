import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Simulator } from "../../src/providers/simulator-kit/simulator.ts";
import { runCli, spawnCli, temporaryFolder } from "../support/cli.ts";
import { API_KEY } from "../support/world.ts";

export const NOTICE_SECRET = `whsec_${Buffer.from("a secret for the tests").toString("base64")}`;

/** A folder with a JSON config on the simulators, and the real CLI run in it. With no database it has the private one. */
export function installation(simulators: Simulator[], database?: string, more: object = {}) {
  const cwd = temporaryFolder();
  const accounts = Object.fromEntries(
    simulators.map(({ provider, settings }) => [provider, { ...settings, requestsPerSecond: 1000 }]),
  );
  const config = { publicUrl: "http://127.0.0.1:8400", apiKeys: [API_KEY], accounts, ...more };
  writeFileSync(join(cwd, "paidonce.config.json"), JSON.stringify(config));
  const options = { cwd, env: { DATABASE_URL: database } };
  const run = (...args: string[]) => runCli(args, options);
  return {
    cwd,
    run,
    async json(...args: string[]) {
      const { code, stdout, stderr } = await run(...args, "--json");
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    },
    async serve(...args: string[]) {
      const server = spawnCli(["serve", "--port", "0", ...args], options);
      const [, url] = await server.waitFor(/listening on (\S+)\n|is working/);
      async function api(path: string, body?: object, key = "key") {
        const headers = {
          authorization: `Bearer ${API_KEY}`,
          "content-type": "application/json",
          "idempotency-key": key,
        };
        return (await fetch(url + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) })).json();
      }
      return { ...server, url, api };
    },
  };
}
