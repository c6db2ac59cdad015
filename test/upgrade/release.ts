import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

const ROOT = join(import.meta.dirname, "..", "..");

/** Builds a release from the repository's history, with the libraries that it had, and gives its folder. */
export async function builtRelease(commit: string) {
  const folder = join(ROOT, ".build", `release-${commit}`);
  if (existsSync(folder)) return folder;
  await mkdir(join(ROOT, ".build"), { recursive: true });
  const cwd = await mkdtemp(`${folder}-`);
  const script = 'git -C "$0" archive "$1" | tar -x && npm ci --ignore-scripts --silent && npm run --silent build';
  await promisify(execFile)("sh", ["-c", script, ROOT, commit], { cwd });
  await rename(cwd, folder);
  return folder;
}
