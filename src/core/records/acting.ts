import { z } from "zod";
import { PaidonceError, validate } from "../../platform/errors.ts";
import { text } from "../../platform/input.ts";
import type { Engine } from "../engine/engine.ts";
import type { Cause, HistoryRow } from "../rules/record.ts";
import { orderChanged } from "../rules/revisions.ts";
import type { RecordKey } from "./load.ts";

/** Names the person behind a call. It is kept in the order's timeline and on its ledger lines. */
export interface Acting {
  actor?: string | undefined;
}

/** For a call that acts on an order or on its money. */
export interface ActingOnOrder extends Acting {
  /** The `revision` that the caller saw. If the order has changed since, the call is refused with `order_changed`. */
  ifRevision?: number | undefined;
}

const guard = z.object({ ifRevision: z.int().min(0).optional() });

export function revisionSeen(by: ActingOnOrder | undefined): number | undefined {
  return validate(guard, by ?? {}).ifRevision;
}

const STEPS_TOLD_MAX = 6;

const SINCE = `
  select actor, steps from paidonce.history where order_id = $1 and revision > $2
  order by actor is null, revision limit ${STEPS_TOLD_MAX}`;

/** The refusal of a stale action, saying who did what since. People's changes come before the engine's own. */
export async function changedSince(
  { db }: Engine,
  orderId: string | null | undefined,
  revision = 0,
): Promise<PaidonceError> {
  const entries = orderId ? await db.query<Pick<HistoryRow, "actor" | "steps">>(SINCE, [orderId, revision]) : [];
  const told = entries.flatMap(({ actor, steps }) =>
    steps.map(({ text }) =>
      (actor && !text.startsWith(actor) ? `${actor}: ${text}` : text).replace(/(?<![.!?])$/, "."),
    ),
  );
  return orderChanged(told.slice(0, STEPS_TOLD_MAX).join(" "));
}

/** Rethrows. The error of a stale action gains an account of who changed the order since. */
export async function explained(
  engine: Engine,
  { orderId }: RecordKey,
  revision: number | undefined,
  error: unknown,
): Promise<never> {
  throw error instanceof PaidonceError && error.code === "order_changed"
    ? await changedSince(engine, orderId, revision)
    : error;
}

const actorName = text(200);

export function causeOf(by: Acting | undefined): Cause {
  return by?.actor === undefined ? { cause: "shop" } : { cause: "operator", actor: validate(actorName, by.actor) };
}
