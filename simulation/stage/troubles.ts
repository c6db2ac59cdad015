import type { Dice } from "./dice.ts";

/** What befalls only some seeds, beside the faults that every seed has. */
export const TROUBLES = ["clocks", "freezes", "hangs", "deploys", "restore"] as const;

export type Trouble = (typeof TROUBLES)[number];

export function drawTroubles(dice: Dice): Trouble[] {
  return TROUBLES.filter(() => dice.chance(0.25));
}
