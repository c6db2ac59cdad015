import pLimit from "p-limit";
import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { withOwners } from "../../core/records/owners.ts";
import { CASES } from "../../core/records/tables.ts";
import { CASE_REMEDIES, type CaseKind, type Remedy } from "../../core/rules/case-kinds.ts";
import type { CaseRow } from "../../core/rules/record.ts";
import type { Remedied } from "../../core/shapes/support.ts";
import { allFinished } from "../../platform/collections.ts";
import { isDatabaseDown } from "../../platform/database/database.ts";
import { conditionOf } from "../../platform/database/pages.ts";
import { PaidonceError, validate, wrongField } from "../../platform/errors.ts";
import { id, text } from "../../platform/input.ts";
import { caseConditions, caseFilters, caseSubject } from "./list.ts";
import { previewCases } from "./preview.ts";
import { MOVES_MONEY, resolveCase } from "./resolve.ts";

/** The others record what a person found out about one case. */
export const BULK_REMEDIES = [
  "refund",
  "credit",
  "accept",
  "recheck",
  "replay",
  "resend",
  "ask_buyer",
  "dismiss",
] as const satisfies Remedy[];

export const resolveAllInput = z.strictObject({
  ...caseFilters,
  /** Required, because one remedy means different things for different kinds. */
  kind: z.enum(Object.keys(CASE_REMEDIES) as CaseKind[]),
  remedy: z.enum(BULK_REMEDIES),
  /** Required to dismiss. */
  note: text(2000).optional(),
  /** Only tells what would be done. */
  dryRun: z.boolean().default(false),
  /** The `digest` of a dry run. */
  ifDigest: id.optional(),
});

/** What `cases.resolveAll` takes. */
export type ResolveAllInput = z.input<typeof resolveAllInput>;

type Query = z.output<typeof resolveAllInput>;

/** Each may take several calls to its provider, and the caller is waiting. */
const CASES_MAX = 100;

/** Cases that can't take the remedy are passed over, so that they don't hold up the rest. */
const CASES_READ_MAX = 10 * CASES_MAX;

type Planned = Remedied["cases"][number] & { revision: number };

async function plan(engine: Engine, query: Query): Promise<{ planned: Planned[]; more: boolean }> {
  const { sql, values } = conditionOf(caseConditions(engine, query), 1);
  const rows = await engine.db.snapshot((tx) =>
    tx.query<CaseRow>(
      `select ${CASES.fields} from paidonce.cases where status = 'open' and ${sql} order by position limit ${CASES_READ_MAX + 1}`,
      values,
    ),
  );
  const planned: Planned[] = [];
  let [read, ready] = [0, 0];
  while (ready < CASES_MAX && read < Math.min(rows.length, CASES_READ_MAX)) {
    const batch = await withOwners(engine.db, rows.slice(read, read + CASES_MAX - ready), caseSubject);
    const previews = await previewCases(engine, batch);
    read += batch.length;
    for (const { id, owner } of batch) {
      const { remedies = [], revision = 0 } = previews.get(id) ?? {};
      const preview = remedies.find(({ remedy }) => remedy === query.remedy);
      if (!preview) continue;
      const { obstacle, amountMinor, currency } = preview;
      planned.push({ id, owner, outcome: obstacle ? "refused" : "ready", obstacle, amountMinor, currency, revision });
      if (!obstacle) ready++;
    }
  }
  return { planned, more: read < rows.length };
}

async function apply(engine: Engine, each: Planned, { remedy, note }: Query, by: Acting | undefined): Promise<Planned> {
  // The sum that moves must be the one that was planned.
  const ifRevision = MOVES_MONEY.includes(remedy) ? each.revision : undefined;
  try {
    const { status } = await resolveCase(engine, each.id, { remedy, note }, { actor: by?.actor, ifRevision });
    return { ...each, outcome: status };
  } catch (error) {
    if (!(error instanceof PaidonceError) || isDatabaseDown(error)) throw error;
    return { ...each, outcome: "refused", obstacle: error.message };
  }
}

/** Each case commits by itself, and one that is refused holds up no other. */
export async function resolveCases(
  engine: Engine,
  input: z.input<typeof resolveAllInput>,
  by?: Acting,
): Promise<Remedied> {
  const query = validate(resolveAllInput, input);
  const { kind, remedy, note, dryRun, ifDigest } = query;
  if (!CASE_REMEDIES[kind].includes(remedy))
    throw new PaidonceError("remedy_not_offered", `A ${kind} case doesn't offer "${remedy}".`);
  if (remedy === "dismiss" && !note && !dryRun)
    throw wrongField("note", 'is required for "dismiss". Say what you found');
  const { planned, more } = await plan(engine, query);
  const sums = planned.flatMap(({ id, outcome, amountMinor }) => (outcome === "ready" ? `${id} ${amountMinor}` : []));
  const digest = engine.ids.derive("key", remedy, ...sums);
  if (ifDigest !== undefined && ifDigest !== digest)
    throw new PaidonceError("transition_refused", "The cases have changed since you saw them, so nothing was done.");
  // Notices are resent one after another, or a later one could overtake an earlier.
  const limit = pLimit(remedy === "resend" ? 1 : 4);
  const done = await allFinished(
    planned.map(async (each) => (dryRun || each.obstacle ? each : limit(apply, engine, each, query, by))),
  );
  return { cases: done.map(({ revision: _, ...each }) => each), more, digest };
}
