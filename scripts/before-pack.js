// Packing builds the package, which takes the compiler, and must not ship what an earlier build left behind.
import { existsSync, rmSync } from "node:fs";

if (!existsSync(new URL("../node_modules/typescript", import.meta.url))) {
  console.error("Run `npm ci` first: packing builds paidonce, and the compiler is not installed.");
  process.exit(1);
}
rmSync(new URL("../dist", import.meta.url), { recursive: true, force: true });
