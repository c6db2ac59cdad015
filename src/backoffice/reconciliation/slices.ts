import { DAY, type Instant } from "../../platform/time.ts";
import type { Window } from "../../providers/contract/adapter.ts";

/** Adapters keep notes on the window that they list, so a long one is read in parts. */
export const SLICE_MS = 30 * DAY;

/** Cuts a window only where it overlaps `busy`, so that one which starts in 1970 costs no more calls. */
export function* slicesOf(window: Window, busy: Window): Generator<Window> {
  let from: Instant = window.from;
  for (let to = Math.max(from, busy.from) + SLICE_MS; to < Math.min(window.to, busy.to); to += SLICE_MS) {
    yield { from, to };
    from = to;
  }
  yield { from, to: window.to };
}
