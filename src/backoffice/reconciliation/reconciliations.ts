import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Reconciliation } from "../../core/shapes/accounts.ts";
import { required } from "../../platform/collections.ts";
import { listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { instant } from "../../platform/database/table.ts";
import { validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { type Instant, isoTime } from "../../platform/time.ts";

export type Counts = Reconciliation["counts"];

export type Finding = Reconciliation["findings"][number];

interface Row extends Pick<Reconciliation, "status" | "dryRun" | "counts" | "findings" | "payouts" | "error"> {
  id: number;
  accountId: number;
  from: Instant;
  to: Instant;
  startedAt: Instant;
  finishedAt: Instant | null;
}

const FIELDS = `id, account_id as "accountId", status, ${instant("window_from")} as "from", ${instant("window_to")} as "to", dry_run as "dryRun",
  counts, findings, payouts, error, ${instant("started_at")} as "startedAt", ${instant("finished_at")} as "finishedAt"`;

function view({ accounts }: Engine, row: Row): Reconciliation {
  const { status, dryRun, counts, findings, payouts, error } = row;
  const times = {
    from: isoTime(row.from),
    to: isoTime(row.to),
    startedAt: isoTime(row.startedAt),
    finishedAt: isoTime(row.finishedAt),
  };
  return {
    id: String(row.id),
    account: accounts.nameOf(row.accountId),
    status,
    dryRun,
    counts,
    findings,
    payouts,
    error,
    ...times,
  };
}

export async function getReconciliation(engine: Engine, runId: number): Promise<Reconciliation> {
  const [row] = await engine.db.query<Row>(`select ${FIELDS} from paidonce.reconciliations where id = $1`, [runId]);
  return view(engine, required(row, "the run"));
}

export const reconciliationsQuery = z.strictObject({ ...pageQuery, account: id.optional() });

export async function listReconciliations(
  engine: Engine,
  query: z.input<typeof reconciliationsQuery> = {},
): Promise<Page<Reconciliation>> {
  const { account, ...page } = validate(reconciliationsQuery, query);
  const filters = { "kind = ?": "reconciliation", "account_id = ?": account && engine.accounts.named(account).id };
  const { data, next } = await listRows<Row>(engine.db, {
    table: "reconciliations",
    fields: FIELDS,
    position: "id",
    filters,
    ...page,
  });
  return { data: data.map((row) => view(engine, row)), next };
}
