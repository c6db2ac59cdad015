/** What has been opened so far. It is closed newest first and once, and one failure leaves nothing else open. */
export class Cleanup {
  readonly #steps: (() => unknown)[] = [];
  #closing: Promise<void> | undefined;

  defer(step: () => unknown): void {
    this.#steps.push(step);
  }

  readonly close = (): Promise<void> => {
    this.#closing ??= this.#run();
    return this.#closing;
  };

  async #run(): Promise<void> {
    const step = this.#steps.pop();
    if (!step) return;
    try {
      await step();
    } finally {
      await this.#run();
    }
  }
}

/** Builds something out of parts. If that fails half way, the parts so far are closed. */
export async function assemble<Whole>(build: (cleanup: Cleanup) => Promise<Whole>): Promise<Whole> {
  const cleanup = new Cleanup();
  try {
    return await build(cleanup);
  } catch (error) {
    await cleanup.close().catch(() => {}); // The first failure is the one to tell.
    throw error;
  }
}
