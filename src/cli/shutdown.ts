import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const cleanUps: (() => Promise<void>)[] = [];
let cleaning: Promise<void> | undefined;
let onSignal: (signal: NodeJS.Signals) => void = interrupt;
let isListening = false;
let isInterrupted = false;

export function wasInterrupted(): boolean {
  return isInterrupted;
}

function listen(): void {
  if (!isListening) for (const signal of SIGNALS) process.on(signal, () => onSignal(signal));
  isListening = true;
}

/** Work that is cut short is safe: it comes back when its lease lapses. */
function interrupt(signal: NodeJS.Signals): void {
  isInterrupted = true;
  const exit = (): never => process.exit(128 + constants.signals[signal]);
  cleanUp().then(exit, exit);
}

/** Runs `release` however the command ends, a signal included. The last one added runs first. */
export function atExit(release: () => Promise<void>): void {
  listen();
  cleanUps.push(release);
}

async function releaseAll(): Promise<void> {
  await cleanUps.pop()?.().finally(releaseAll);
}

export function cleanUp(): Promise<void> {
  cleaning ??= releaseAll();
  return cleaning;
}

/** Resolves at the first signal, so that the command can drain. A second one ends it at once. */
export function stopRequested(): Promise<void> {
  listen();
  // Signal listeners alone don't keep a process alive.
  const keepAlive = setInterval(() => {}, 2 ** 30);
  return new Promise((resolve) => {
    onSignal = () => {
      // A terminal and `npx` each pass on the same Ctrl-C.
      onSignal = () => {};
      setTimeout(() => {
        onSignal = interrupt;
      }, 500);
      clearInterval(keepAlive);
      resolve();
    };
  });
}
