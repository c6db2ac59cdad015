import type { Evidence, Finding } from "../judge/evidence.ts";
import type { Account } from "../stage/account.ts";
import type { World } from "../stage/world.ts";
import type { Story } from "./story.ts";

/** One kind of story. To add one, write its file and put it in `FLOWS`. */
export interface Flow {
  name: string;
  /** How often it is drawn, against the other flows. */
  weight: number;
  /** Whether it can be played on this account. The default is any. */
  fits?(account: Account): boolean;
  /** Only some seeds play it, since they then have more accounts and their faults last for months. */
  needsStores?: boolean;
  /** Sets the shop up for it, before any process starts. */
  open?(world: World): void;
  play(story: Story): Promise<void>;
  /** What staff do once, weeks after the faults have stopped. */
  close?(world: World): Promise<void>;
  /** Checks of its own, beside those that every order gets. */
  judge?(evidence: Evidence): Iterable<Finding>;
}

/** For flows in which paying at the provider takes the money there and then. */
export function capturesAtOnce({ can }: Account): boolean {
  return can.reservations?.when !== "always";
}
