// Runs after tsc. It writes the migrations and the version into the compiled code, so that the library can be bundled.
import { writeFile } from "node:fs/promises";

const target = new URL("../dist/platform/package-files.js", import.meta.url);
const values = Object.entries(await import(target.href));
await writeFile(target, values.map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};\n`).join(""));
