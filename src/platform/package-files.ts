// Bundlers leave such files behind, so the build replaces this module with the values that it exports.
import { readdirSync, readFileSync } from "node:fs";

const ROOT = new URL("../../", import.meta.url);
const read = (path: string): string => readFileSync(new URL(path, ROOT), "utf8");
const { version, description } = JSON.parse(read("package.json"));

/** What the package says of itself. */
export const MANIFEST: { version: string; description: string } = { version, description };

/** The files of `migrations/`, in order. */
export const MIGRATIONS: { name: string; sql: string }[] = readdirSync(new URL("migrations/", ROOT))
  .filter((name) => name.endsWith(".sql"))
  .sort()
  .map((name) => ({ name, sql: read(`migrations/${name}`) }));
