import type { Engine } from "../../core/engine/engine.ts";
import { LEDGER } from "../../core/records/tables.ts";
import { type Journal, post } from "../../core/rules/ledger.ts";
import type { Cause, LedgerAccount, LedgerRow } from "../../core/rules/record.ts";
import type { Sql } from "../../platform/database/database.ts";
import { toJson } from "../../platform/database/table.ts";
import { type Money, sumOf } from "../../platform/money/amounts.ts";
import type { Instant } from "../../platform/time.ts";
import type { PayoutRow } from "./rows.ts";

/** The accounts that each kind of a payout's entries debits and credits, when its sum is positive. */
const SIDES = {
  payout: ["in_transit", "provider"],
  fee: ["fees", "provider"],
  tax: ["tax", "provider"],
  reserve: ["reserves", "provider"],
  conversion: ["conversions", "provider"],
  other_system: ["other_systems", "provider"],
  adjustment: ["adjustments", "provider"],
  difference: ["unexplained", "provider"],
  bank_difference: ["unexplained", "in_transit"],
} as const satisfies Record<string, [LedgerAccount, LedgerAccount]>;

export type EntryKind = keyof typeof SIDES;

/** What a payout's entries of one kind should come to. */
export interface Total extends Money {
  kind: EntryKind;
}

export const ENTRY_KINDS = Object.keys(SIDES) as EntryKind[];

const ENTRIES = `select ${LEDGER.fields} from paidonce.ledger where payment_id is null and subject_id = any($1)`;

/** The entries so far of each of these subjects. */
export async function entriesOf(tx: Sql, subjectIds: string[]): Promise<Map<string | null, LedgerRow[]>> {
  return Map.groupBy(await tx.query<LedgerRow>(ENTRIES, [subjectIds]), (entry) => entry.subjectId);
}

export function journalAt(now: Instant, cause: Cause, ledger: LedgerRow[]): Journal {
  return { now, cause, order: null, added: { ledger } };
}

export async function writeEntries(tx: Sql, ledger: LedgerRow[]): Promise<void> {
  if (ledger.length > 0) await tx.query(LEDGER.insert("$1"), [toJson(ledger)]);
}

/** The totals that follow from a payout's own row, whatever its lines say. */
export function ownTotals({ status, amountMinor, bankDifferenceMinor, currency }: PayoutRow): Total[] {
  return [
    { kind: "payout", amountMinor: status === "failed" ? 0 : amountMinor, currency },
    { kind: "bank_difference", amountMinor: -bankDifferenceMinor, currency },
  ];
}

export const OWN_KINDS: EntryKind[] = ["payout", "bank_difference"];

export interface Target {
  payout: PayoutRow;
  totals: Total[];
  /** When the money moved. The default is now, as for a correction. */
  at?: Instant | undefined;
}

/** Posts whatever brings each locked payout's entries of these kinds to its totals, so a repeat posts nothing. */
export async function postTotals(
  { clock }: Engine,
  tx: Sql,
  targets: Target[],
  kinds: EntryKind[],
  cause: Cause,
): Promise<void> {
  const stored = await entriesOf(
    tx,
    targets.map(({ payout }) => payout.id),
  );
  const now = clock.now();
  const ledger: LedgerRow[] = [];
  for (const { payout, totals, at = now } of targets) {
    const entries = stored.get(payout.id) ?? [];
    const subject = { ...payout, subjectKind: "payout", entryCount: entries.length } as const;
    const journal = journalAt(Math.min(at, now), cause, ledger);
    for (const kind of kinds) {
      const [debit, credit] = SIDES[kind];
      const undone = entries
        .filter((entry) => entry.kind === kind)
        .map((entry) => ({ ...entry, amountMinor: entry.debit === debit ? -entry.amountMinor : entry.amountMinor }));
      const parts: Money[] = [...totals.filter((total) => total.kind === kind), ...undone];
      for (const [currency, sums] of Map.groupBy(parts, (part) => part.currency))
        post(journal, subject, { kind, debit, credit, currency, amountMinor: sumOf(sums, (sum) => sum.amountMinor) });
    }
  }
  await writeEntries(tx, ledger);
}
