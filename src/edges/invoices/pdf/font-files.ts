// Bundlers leave such files behind, so the build replaces this module with the values that it exports.
import { readFileSync } from "node:fs";

const read = (family: string, path: string): Buffer =>
  readFileSync(new URL(import.meta.resolve(`@fontsource/${family}/${path}`)));

// Noto's Arabic draws a letter's dots as separate glyphs, so text in it can't be searched for or copied.
const SUBSETS = {
  "noto-sans": ["latin", "latin-ext", "vietnamese", "cyrillic", "cyrillic-ext", "greek", "devanagari"],
  "ibm-plex-sans-arabic": ["arabic"],
};

/** WOFF files in base64, in the order in which they are searched for a letter. */
export const FONT_FILES: { script: string; regular: string; bold: string }[] = Object.entries(SUBSETS).flatMap(
  ([family, scripts]) =>
    scripts.map((script) => {
      const file = (weight: number): string =>
        read(family, `files/${family}-${script}-${weight}-normal.woff`).toString("base64");
      return { script, regular: file(400), bold: file(600) };
    }),
);

/** @public Their licence asks to be in every copy. */
export const FONT_LICENCES: string[] = Object.keys(SUBSETS).map((family) => read(family, "LICENSE").toString());
