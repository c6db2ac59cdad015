import { pipeline } from "node:stream/promises";

// Control characters drive a terminal, and the others break lines or reorder what it shows.
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

// A reader such as `head` may leave early, and a server must outlive whatever collected its log.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") process.exitCode = 1;
  });
}

/** One line of plain text, whoever wrote it. The escapes are JSON's, so JSON stays JSON. */
function printable(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Writes each line to standard output. */
export function print(...lines: string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(""));
}

/** Writes a file to standard output, as fast as it is read. Its reader may leave early. */
export async function printStream(stream: ReadableStream<Uint8Array>): Promise<void> {
  await pipeline(stream, process.stdout, { end: false }).catch((error) => {
    if (error.code !== "EPIPE") throw error;
  });
}

/** Progress and remarks go to standard error, which leaves standard output to the data. */
export function printNote(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function printError(message: string): void {
  printNote(`error: ${message.replace(/\s*\n\s*/g, " ")}`);
}

/** Prints `data` under --json, and otherwise the lines for people. */
export function printResult({ json }: { json?: boolean }, data: unknown, lines: string[]): void {
  for (const line of json ? JSON.stringify(data, null, 2).split("\n") : lines) print(line);
}

/** Lines with aligned columns. */
export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return cells.map((row) => row.map(pad).join("  ").trimEnd());
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export async function flushOutput(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write("", resolve));
}
