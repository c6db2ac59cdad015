import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Bug } from "./list.ts";

function looselySpaced(text: string): RegExp {
  const words = text.split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(words.join("\\s*"), "g");
}

/** Gives the files under `root` as they are with the bug in them, and writes nothing. Throws if a patch doesn't fit. */
export async function patchedFiles(root: string, { name, patches }: Bug): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const [file, find, replacement] of patches) {
    const text = files.get(file) ?? (await readFile(join(root, file), "utf8"));
    const pattern = looselySpaced(find);
    const places = text.match(pattern)?.length ?? 0;
    if (places !== 1) {
      throw new Error(
        `The bug "${name}" no longer applies: ${file} has ${places} places that read \`${find}\`. Update its patch.`,
      );
    }
    files.set(
      file,
      text.replace(pattern, () => replacement),
    );
  }
  return files;
}
