/** The `size` rows after the first `skip`. It reads one row further and no more, so a lazy list stays cheap. */
export function takePage<Row>(all: Iterable<Row>, size: number, skip = 0): { rows: Row[]; hasMore: boolean } {
  const rows = [
    ...Iterator.from(all)
      .drop(skip)
      .take(size + 1),
  ];
  return { rows: rows.slice(0, size), hasMore: rows.length > size };
}

/** Pages count from 1. */
export function numberedPage<Row>(all: Row[], size: number, page: number): { rows: Row[]; pageCount: number } {
  return { rows: all.slice((page - 1) * size, page * size), pageCount: Math.ceil(all.length / size) };
}
