/** An answer up to this size never waits. The answer to a charge or refund is far smaller. */
const SMALL_BYTES = 128 * 1024;

/** What the large answers of one host may hold between them before they take turns. */
const SHARED_BYTES_MAX = 16 * 1024 * 1024;

interface Flow {
  pause(): void;
  resume(): void;
}

/** Each host's large answers, oldest first, and their bytes so far. Hosts are counted separately, so that a slow one holds up no other. */
const hosts = new Map<string, Map<Flow, number>>();

/** Counts the bytes that an answer has received. Past the limit it stays unread in its socket, unless it is the oldest. */
export function paceAnswer(origin: string, flow: Flow, bytes: number): void {
  if (bytes <= SMALL_BYTES) return;
  const answers = hosts.get(origin) ?? new Map<Flow, number>();
  hosts.set(origin, answers.set(flow, bytes));
  if (answers.keys().next().value !== flow && isFull(answers)) flow.pause();
}

/** For an answer that is whole or has failed. It makes room for those that wait. */
export function endAnswer(origin: string, flow: Flow): void {
  const answers = hosts.get(origin);
  if (!answers?.delete(flow)) return;
  // In a later turn, so that the caller has read this answer before the next is whole.
  setImmediate(() => {
    for (const waiting of [...answers.keys()]) {
      waiting.resume();
      if (isFull(answers)) return;
    }
  });
}

function isFull(answers: Map<Flow, number>): boolean {
  return answers.values().reduce((sum, bytes) => sum + bytes, 0) > SHARED_BYTES_MAX;
}
