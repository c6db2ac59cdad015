import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const MODULES = fileURLToPath(new URL("../../node_modules", import.meta.url));

/** What the compiler says when each JSON text is held to its type, which `imports` brings in. Empty if all fit. */
export function typeErrors(imports: string, values: [type: string, json: string][]): string {
  using folder = mkdtempDisposableSync(join(tmpdir(), "paidonce-types-"));
  symlinkSync(MODULES, join(folder.path, "node_modules"));
  const checks = values.map(([type, json]) => `(${JSON.stringify(JSON.parse(json))}) satisfies ${type};`);
  writeFileSync(join(folder.path, "seen.mts"), [imports, ...new Set(checks)].join("\n"));
  const options = ["--noEmit", "--strict", "--skipLibCheck", "--noErrorTruncation", "--module", "nodenext", "seen.mts"];
  const tsc = spawnSync(join(MODULES, ".bin/tsc"), options, { cwd: folder.path, encoding: "utf8" });
  return tsc.stdout + tsc.stderr || (tsc.status === 0 ? "" : `tsc ended with ${tsc.status ?? tsc.signal}`);
}
