import type { Engine } from "../../core/engine/engine.ts";
import type { PayoutStatus } from "../../core/shapes/payouts.ts";
import type { Sql } from "../../platform/database/database.ts";
import { Table, toJson } from "../../platform/database/table.ts";
import type { Money } from "../../platform/money/amounts.ts";
import type { Instant } from "../../platform/time.ts";
import type { PayoutSnapshot } from "../../providers/contract/payouts.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";

/** `migrations/020_payouts.sql` describes the columns. */
export interface PayoutRow extends Money {
  id: string;
  accountId: number;
  mode: Mode;
  source: "provider" | "statement";
  reference: string;
  status: PayoutStatus;
  feeMinor: number;
  arrivedMinor: number;
  differenceMinor: number;
  bankDifferenceMinor: number;
  lines: PayoutSnapshot["lines"];
  lineCount: number;
  bankReferences: string[];
  descriptor: string | null;
  failureReason: string | null;
  createdAt: Instant;
  expectedAt: Instant;
  arrivedAt: Instant | null;
  failedAt: Instant | null;
  recordedAt: Instant;
  readAt: Instant;
  linesReadAt: Instant | null;
}

export const PAYOUTS = new Table<PayoutRow>("payouts", {
  fixed: {
    id: "text",
    accountId: "integer",
    mode: "text",
    source: "text",
    reference: "text",
    currency: "text",
    createdAt: "time",
    recordedAt: "time",
  },
  changing: {
    status: "text",
    amountMinor: "bigint",
    feeMinor: "bigint",
    arrivedMinor: "bigint",
    differenceMinor: "bigint",
    bankDifferenceMinor: "bigint",
    lines: "text",
    lineCount: "integer",
    bankReferences: "jsonb",
    descriptor: "text",
    failureReason: "text",
    expectedAt: "time",
    arrivedAt: "time",
    failedAt: "time",
    readAt: "time",
    linesReadAt: "time",
  },
});

const LOCK = `select ${PAYOUTS.fields} from paidonce.payouts where id = any($1) order by id for update`;

/** Derived, so that a payout which is found again after a restore has the id that it had. */
export function payoutId({ ids }: Engine, accountId: number, reference: string): string {
  return ids.derive("po", accountId, reference);
}

export function newPayout(
  engine: Engine,
  { id: accountId, mode }: { id: number; mode: Mode },
  facts: Pick<PayoutRow, "source" | "reference" | "amountMinor" | "currency" | "createdAt">,
): PayoutRow {
  const now = engine.clock.now();
  return {
    id: payoutId(engine, accountId, facts.reference),
    accountId,
    mode,
    ...facts,
    status: "in_transit",
    feeMinor: 0,
    arrivedMinor: 0,
    differenceMinor: 0,
    bankDifferenceMinor: 0,
    lines: "none",
    lineCount: 0,
    bankReferences: [],
    descriptor: null,
    failureReason: null,
    expectedAt: facts.createdAt,
    arrivedAt: null,
    failedAt: null,
    recordedAt: now,
    readAt: now,
    linesReadAt: null,
  };
}

/** Whatever changes a payout, its lines, its arrivals or its entries holds this lock. */
export function lockPayouts(tx: Sql, ids: string[]): Promise<PayoutRow[]> {
  return tx.query<PayoutRow>(LOCK, [ids]);
}

export async function insertPayouts(tx: Sql, payouts: PayoutRow[]): Promise<void> {
  await tx.query(PAYOUTS.insert("$1"), [toJson(payouts)]);
}

export async function updatePayouts(tx: Sql, payouts: PayoutRow[]): Promise<void> {
  await tx.query(PAYOUTS.update("$1"), [toJson(payouts)]);
}
