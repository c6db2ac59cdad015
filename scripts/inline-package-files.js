// Runs after tsc. It writes the migrations, the version and the fonts into the compiled code, so that the library can be bundled.
import { writeFile } from "node:fs/promises";

for (const path of ["platform/package-files.js", "edges/invoices/pdf/font-files.js"]) {
  const target = new URL(`../dist/${path}`, import.meta.url);
  const values = Object.entries(await import(target.href));
  await writeFile(target, values.map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};\n`).join(""));
}
