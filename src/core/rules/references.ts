/**
 * A reference that a person typed, without its letter case and separators, so that `EFT-777` and `eft 777` are one.
 * A separator between two digits stays, because `12-3` and `1-23` may be two.
 */
export function referenceKey(reference: string): string {
  return reference
    .normalize("NFKC")
    .toLowerCase()
    .replace(/(?<=\d)[\s_./-]+(?=\d)/g, "|")
    .replace(/[\s_./-]+/g, "");
}
