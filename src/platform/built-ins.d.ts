// What Node does, where TypeScript's own declarations say less.

interface MapConstructor {
  /** A group is made by its first item, so none is empty. */
  groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item, index: number) => Key): Map<Key, [Item, ...Item[]]>;
}

interface JSON {
  /** `stringify` writes this text as it is. */
  rawJSON(text: string): object;
  isRawJSON(value: unknown): boolean;
}
