import { SECOND } from "../../platform/time.ts";
import type { Simulator } from "../../providers/simulator-kit/simulator.ts";

const COPIES = 5;
const DELAY_SECONDS = 10;

export const SWITCHES = {
  duplicate: { label: "Duplicate", effect: `Each webhook comes ${COPIES} times` },
  delay: { label: "Delay", effect: `Webhooks come ${DELAY_SECONDS} seconds late` },
  reorder: { label: "Reorder", effect: "The newest webhook comes first" },
  drop: { label: "Drop", effect: "No webhook comes at all" },
  fail: { label: "Fail", effect: "Look-ups at the provider get a 503" },
};

export type SwitchName = keyof typeof SWITCHES;

export const SWITCH_NAMES = Object.keys(SWITCHES) as [SwitchName, ...SwitchName[]];

/** Makes a simulator misbehave as the switches that are on say. */
export function applySwitches({ faults }: Simulator, on: ReadonlySet<SwitchName>): void {
  const copies = on.has("duplicate") ? COPIES : 1;
  faults.webhook = () => ({
    copies: on.has("drop") ? 0 : copies,
    delayMs: on.has("delay") ? DELAY_SECONDS * SECOND : 0,
  });
  faults.reorder = on.has("reorder");
  faults.api = ({ kind }) => (on.has("fail") && kind === "read" ? "error" : undefined);
}
