/** The wait after a first failure. It doubles with each further one, up to `longestMs`. */
export interface BackOff {
  firstMs: number;
  longestMs: number;
}

export function backOffMs(tries: number, { firstMs, longestMs }: BackOff): number {
  return Math.min(firstMs * 2 ** Math.max(tries - 1, 0), longestMs);
}

/** Runs `work` again at once, for as long as `mayRetry` allows. Work that can wait belongs in a queue. */
export async function retry<Result>(
  work: () => Promise<Result>,
  mayRetry: (error: unknown, tries: number) => boolean,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (!mayRetry(error, tries)) throw error;
    }
  }
}
