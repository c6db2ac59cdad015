import { randomBytes } from "node:crypto";

/** The only source of randomness, so that a seed can be replayed. Gives `length` lower-case hex digits. */
export type Random = (length: number) => string;

export const systemRandom: Random = (length) =>
  randomBytes(Math.ceil(length / 2))
    .toString("hex")
    .slice(0, length);
