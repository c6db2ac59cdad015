import type { Engine } from "../../core/engine/engine.ts";
import { loadRecords, recordName, recordOfCase } from "../../core/records/load.ts";
import { CASE_REMEDIES, type Remedy } from "../../core/rules/case-kinds.ts";
import { decide } from "../../core/rules/decide.ts";
import type { CaseRow, OrderRecord } from "../../core/rules/record.ts";
import { applyRemedy, moneyToReturn } from "../../core/rules/remedies.ts";
import { revisionOf } from "../../core/rules/revisions.ts";
import { netMinor } from "../../core/rules/sums.ts";
import type { RemedyPreview } from "../../core/shapes/support.ts";
import { whyCopy } from "../../flows/payments/copies.ts";
import { checkRoute } from "../../flows/payments/refunds.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import { readCase } from "./list.ts";
import { MOVES_MONEY } from "./resolve.ts";

/** The remedies whose rules need nothing but the record, and may refuse. */
const TRIED: Remedy[] = ["refund", "credit", "accept", "ask_buyer"];

/** Runs the remedy's own rule on a copy of the record, so that nothing is offered which that rule would refuse. */
function obstacleTo(engine: Engine, record: OrderRecord, caseId: string, remedy: Remedy): string | null {
  try {
    const { result } = decide(record, { now: engine.clock.now(), ids: engine.ids, cause: "shop" }, (draft) =>
      applyRemedy(draft, { caseId, remedy, note: null, checkRefundable: (payment) => checkRoute(engine, payment) }),
    );
    return result instanceof Error ? result.message : null;
  } catch (error) {
    if (error instanceof PaidonceError) return error.message;
    throw error;
  }
}

function sumOfRemedy(
  record: OrderRecord,
  row: CaseRow,
  remedy: Remedy,
): Pick<RemedyPreview, "amountMinor" | "currency"> {
  const { order } = record;
  if (remedy === "accept" && order) return { amountMinor: Math.max(netMinor(order), 0), currency: order.currency };
  const parts = remedy === "refund" || remedy === "credit" ? moneyToReturn(record, row) : [];
  const currency = parts[0]?.[0].currency ?? null;
  return { amountMinor: currency === null ? null : sumOf(parts, ([, amountMinor]) => amountMinor), currency };
}

export interface CasePreview {
  remedies: RemedyPreview[];
  /** Of the record that they were worked out from. */
  revision: number;
}

/** What each remedy of these cases would do, by the case's id. A case that is not open has no entry. */
export async function previewCases(
  engine: Engine,
  cases: Pick<CaseRow, "id" | "orderId" | "paymentId">[],
): Promise<Map<string, CasePreview>> {
  const records = await loadRecords(engine.db, cases.map(recordOfCase));
  const previews = new Map<string, CasePreview>();
  for (const each of cases) {
    const record = records.get(recordName(recordOfCase(each)));
    const row = record?.cases.find(({ id }) => id === each.id);
    if (!record || row?.status !== "open") continue;
    const isCopyBecause = row.kind === "unmatched_payment" ? await whyCopy(engine.db, row.paymentId) : undefined;
    const remedies = CASE_REMEDIES[row.kind].map((remedy): RemedyPreview => {
      const ofRule = TRIED.includes(remedy) ? obstacleTo(engine, record, row.id, remedy) : null;
      const obstacle = (MOVES_MONEY.includes(remedy) && isCopyBecause) || ofRule;
      return { remedy, obstacle, ...sumOfRemedy(record, row, remedy) };
    });
    previews.set(row.id, { remedies, revision: revisionOf(record) });
  }
  return previews;
}

export async function previewCase(engine: Engine, caseId: string): Promise<RemedyPreview[]> {
  return (await previewCases(engine, [await readCase(engine, caseId)])).get(caseId)?.remedies ?? [];
}
