import { flatMapPages } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import type { Activity, Subject } from "../../contract/messages.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import type { Api } from "./api.ts";
import { type History, historyPages, readHistory, SEARCH_MS } from "./history.ts";
import type { Movement } from "./history-csv.ts";
import { readLedger } from "./refunds.ts";
import { paidSnapshot, paymentOf } from "./snapshots.ts";

const SNAPSHOTS_A_PAGE = 100;

/** The history goes by the time of payment, and one form's payments can be pages apart, so it is all read first. */
export async function* listSnapshots(api: Api, { from, to }: Window): AsyncGenerator<Snapshot[]> {
  const { byAttempt, byReference } = await readHistory(api, { from, to: Math.min(to + SEARCH_MS, api.io.now()) });
  const reversed = ({ reference }: Movement): unknown =>
    byReference.get(reference)?.some(({ kind }) => kind === "reversal");
  const snapshots = [...byAttempt]
    .filter(([attemptId, movements]) => attemptId !== null && !movements.some(reversed))
    .map(([attemptId, receipts]) => paidSnapshot(attemptId, receipts.map(paymentOf)));
  while (snapshots.length > 0) yield snapshots.splice(0, SNAPSHOTS_A_PAGE);
}

export function listActivity(api: Api, window: Window): AsyncGenerator<Activity[]> {
  const match = reversalMatcher(api, window);
  return flatMapPages(historyPages(api, window), async (movement): Promise<Activity[]> => {
    const { kind, reference, amountMinor } = movement;
    if (kind === "reversal") return [await match(movement)];
    return [{ subject: subjectOf(movement), claim: { kind: "payment", reference }, amountMinor }];
  });
}

function subjectOf({ attemptId, reference }: Pick<Movement, "attemptId" | "reference">): Subject {
  return { attemptId: attemptId ?? undefined, paymentReference: reference || undefined };
}

/** Names each reversal as the look-up names its refund, which takes the payment's ledger. */
function reversalMatcher(api: Api, window: Window): (reversal: Movement) => Promise<Activity> {
  const taken = new Set<string>();
  let earlier: History | undefined;

  async function refundOf(reference: string, { attemptId, amountMinor, at }: Movement): Promise<Activity | undefined> {
    const [nearest] = ((await readLedger(api, reference))?.refunds ?? [])
      .filter(({ refund }) => refund.amountMinor === amountMinor && !taken.has(refund.reference))
      .sort((one, other) => Math.abs(one.at - at) - Math.abs(other.at - at));
    if (!nearest) return undefined;
    taken.add(nearest.refund.reference);
    const claim = { kind: "refund", reference: nearest.refund.reference, status: "succeeded" } as const;
    return { subject: subjectOf({ attemptId, reference }), claim, amountMinor };
  }

  return async (reversal) => {
    const { reference, attemptId, amountMinor, at } = reversal;
    let found = await refundOf(reference, reversal);
    if (!found && attemptId !== null) {
      // The reversal may have an id of its own. Then only our id leads to its payment.
      earlier ??= await readHistory(api, { from: window.from - SEARCH_MS, to: window.to });
      for (const other of earlier.byAttempt.get(attemptId) ?? []) {
        if (other.kind === "receipt") found ??= await refundOf(other.reference, reversal);
      }
    }
    // No look-up confirms this claim, so a chargeback opens a case for a person.
    const claim = { kind: "refund", reference: `${reference}-reversal-${amountMinor}-${at}` } as const;
    return found ?? { subject: subjectOf(reversal), claim, amountMinor };
  };
}
