/** For what the code has just made sure of. A miss is a bug, and stops the transaction. */
export function required<Value>(value: Value | null | undefined, what: string): Value {
  if (value === null || value === undefined) throw new Error(`${what} is missing`);
  return value;
}

/** Like `Promise.all`, but nothing is left running behind a failure. */
export async function allFinished<Value>(work: Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
