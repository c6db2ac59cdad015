/** Asserts that a value is present. Its absence is a bug, so this throws, which rolls back any transaction. */
export function required<Value>(value: Value | null | undefined, what: string): Value {
  if (value === null || value === undefined) throw new Error(`${what} is missing`);
  return value;
}

/** Like `Promise.all`, but it waits for every promise to end before it throws. */
export async function allFinished<Value>(work: Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
