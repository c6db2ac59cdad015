import { AssertionError } from "node:assert";
import { inspect } from "node:util";
import { messageOf } from "../../platform/errors.ts";
import { accountChecks } from "./checks/account.ts";
import { checkoutChecks } from "./checks/checkouts.ts";
import { moneyChecks } from "./checks/money.ts";
import { type Check, type CheckRecording, NotTried, type VerifySession } from "./session.ts";

/** These need only the provider's replies, so a recording can play them again. */
export const REPLAYABLE = [...accountChecks, ...checkoutChecks, ...moneyChecks];

/** How one check went. */
export interface Played extends CheckRecording {
  name: string;
  status: "passed" | "failed" | "not_tried";
  detail: string;
}

/** Plays the checks that the adapter's declarations call for. One that fails does not stop the others. */
export async function play(session: VerifySession, checks: Check[]): Promise<Played[]> {
  const played: Played[] = [];
  for (const { name, applies, run } of checks) {
    if (applies && !applies(session.adapter)) continue;
    session.begin(name);
    const { tape } = session;
    try {
      if (session.halted) throw new NotTried(session.halted);
      played.push({ name, status: "passed", detail: await run(session), ...tape });
    } catch (error) {
      played.push({ name, status: error instanceof NotTried ? "not_tried" : "failed", detail: said(error), ...tape });
    }
  }
  return played;
}

/** One line, where Node would draw a diff. */
function said(error: unknown): string {
  const [first = ""] = messageOf(error).split("\n");
  if (!(error instanceof AssertionError) || !/strictEqual/i.test(error.operator) || /^not/.test(error.operator))
    return first;
  const show = (value: unknown): string => inspect(value, { breakLength: Infinity, compact: true });
  return `${error.generatedMessage ? "" : `${first}: `}expected ${show(error.expected)}, saw ${show(error.actual)}`;
}
