import { mersenne } from "pure-rand/generator/mersenne";
import type { Random } from "../../platform/random.ts";

/** A source of chance that gives the same digits for the same 32-bit seed. For tests only: it is predictable. */
export function seededRandom(seed: number): Random {
  if (!Number.isInteger(seed)) throw new RangeError(`The seed ${seed} is not valid. Pass a whole number.`);
  // Unlike the xorshift family, it starts far apart for seeds that are close, such as 1, 2 and 3.
  const generator = mersenne(seed);
  return (length) => {
    let digits = "";
    while (digits.length < length) digits += (generator.next() >>> 0).toString(16).padStart(8, "0");
    return digits.slice(0, length);
  };
}
