import { z } from "zod";
import { flag, int, maybeText, maybeTime, mode, object, shape, text, time } from "./parts.ts";

const accountHealth = object({
  name: text,
  provider: text,
  mode,
  /** Null where the provider sends no webhooks. */
  webhookUrl: maybeText,
  lastWebhookAt: maybeTime,
  /** Events that are not yet worked on. */
  backlog: int,
  /** Deliveries refused in the last seven days, by reason. */
  refused: z.record(text, int),
  reconciledTo: maybeTime,
  /** Set once no worker has attended to it for five minutes. Its work then waits, and no case can open to say so. */
  unattendedSince: maybeTime,
});
/** How an account is doing. */
export interface AccountHealth extends z.output<typeof accountHealth> {}
export const AccountHealth = shape<AccountHealth>("AccountHealth", accountHealth);

const reconciliation = object({
  id: text,
  account: text,
  status: z.enum(["running", "succeeded", "failed"]),
  from: time,
  to: time,
  dryRun: flag,
  counts: object({
    matched: int,
    repaired: int,
    /** What a dry run would have tried to repair. */
    needsRepair: int,
    /** Each has a case, unless the run was dry. */
    mismatched: int,
    notOurs: int,
  }),
  findings: z.array(
    object({
      kind: text,
      reference: text,
      orderId: maybeText,
      verdict: z.enum(["repaired", "needs_repair", "mismatch"]),
    }),
  ),
  /** Null for a dry run, and where the provider lists no payouts. An `error` here doesn't fail the run. */
  payouts: object({ read: int, added: int, error: maybeText }).nullable(),
  error: maybeText,
  startedAt: time,
  finishedAt: maybeTime,
});
/** The record of one comparison of our records with one account's. */
export interface Reconciliation extends z.output<typeof reconciliation> {}
export const Reconciliation = shape<Reconciliation>("Reconciliation", reconciliation);

const anImport = object({
  account: text,
  status: z.enum(["succeeded", "failed"]),
  from: time,
  to: time,
  dryRun: flag,
  counts: object({
    /** In a dry run, those that would be. */
    imported: int,
    alreadyImported: int,
    /** This installation's own, which an import leaves alone. */
    ours: int,
    /** Listed, but not recorded. Another run tries them again. */
    unreadable: int,
    /** Opened for what still needs a person, such as an open dispute. A dry run gives zero. */
    cases: int,
  }),
  /** The sum of the payments counted as `imported`, before refunds, by currency. */
  grossMinor: z.record(text, int),
  /** The first 200. */
  unreadable: z.array(object({ reference: text, why: text })),
  error: maybeText,
});
/** The outcome of one import. One that failed keeps what it recorded, and the same call goes on from there. */
export interface Import extends z.output<typeof anImport> {}
export const Import = shape<Import>("Import", anImport);

const violation = object({
  /** A stable name, such as `order_paid_sum`. */
  invariant: text,
  /** What should be true. */
  description: text,
  /** How many rows break it. */
  count: int,
  /** The first 20 of them: each has its `id`, and the values that disagree. */
  rows: z.array(z.looseObject({ id: text })),
});
/** An invariant that the stored data breaks. */
export interface Violation extends z.output<typeof violation> {}
export const Violation = shape<Violation>("Violation", violation);

const audit = object({
  ok: flag,
  /** How many invariants were checked. */
  checked: int,
  violations: z.array(Violation),
});
/** What `audit` found. */
export interface Audit extends z.output<typeof audit> {}
export const Audit = shape<Audit>("Audit", audit);
