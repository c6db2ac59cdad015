import type { Dice } from "./dice.ts";

/** How likely each kind of fault is. */
export interface Weather {
  /** At each commit: a kill, a stall or a cut connection. */
  mishap: number;
  apiFailure: number;
  webhookLoss: number;
  /** For each webhook: copies of it, and a delay. */
  webhookTrouble: number;
  shopFailure: number;
  /** For each account, at each tick. */
  lag: number;
  outage: number;
}

export const CALM: Weather = {
  mishap: 0,
  apiFailure: 0,
  webhookLoss: 0,
  webhookTrouble: 0,
  shopFailure: 0,
  lag: 0,
  outage: 0,
};

/** Each seed has its own mix, because one kind of fault in plenty can hide what another would show. */
export function drawStorm(dice: Dice, stories: number): Weather {
  return {
    // Each one strikes all the work in hand, so a run has about as many whatever its size.
    mishap: Math.min(dice.pick([0.5, 1, 2]) / stories, 0.01),
    apiFailure: dice.pick([0.01, 0.03, 0.08]),
    webhookLoss: dice.pick([0.02, 0.05, 0.2, 0.5, 1]),
    webhookTrouble: dice.pick([0.05, 0.15, 0.3]),
    shopFailure: dice.pick([0.01, 0.05, 0.15]),
    lag: dice.pick([0, 0.1, 0.4]),
    outage: dice.pick([0, 0.01, 0.03]),
  };
}
