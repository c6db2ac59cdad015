import { readFile } from "node:fs/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { messageOf, PaidonceError } from "../../platform/errors.ts";

export function fileError(file: string, problem: string, line?: number): PaidonceError {
  return new PaidonceError("invalid_config", `${file}${line === undefined ? "" : `, line ${line}`}: ${problem}`);
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
}

/** Reads UTF-8, or the UTF-16 that Notepad and PowerShell write. Anything else is refused, not guessed at. */
export async function readTextFile(file: string): Promise<string> {
  const bytes = await readFile(file).catch((error) => {
    throw fileError(file, `can't be read (${messageOf(error)}). Check the path and its permissions.`);
  });
  const text = legacyHookDecode(bytes);
  const garbled = text.search(/[\0\uFFFD]/);
  if (garbled >= 0) throw fileError(file, "this is not UTF-8 text. Save the file as UTF-8.", lineAt(text, garbled));
  return text;
}
