/** Cuts text to a number of UTF-16 units, never in the middle of a character. */
export function clip(text: string, lengthMax: number): string {
  return text
    .slice(0, lengthMax)
    .replace(/[\ud800-\udbff]$/, "")
    .toWellFormed();
}
