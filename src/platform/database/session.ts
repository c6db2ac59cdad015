import { MINUTE, SECOND } from "../time.ts";

// The SQL that gives a connection or a transaction the settings that we rely on.

/** Outlasts a lock wait, and ends the wait on a connection whose other end has vanished. */
export const QUERY_TIMEOUT_MS = 30 * SECOND;

/** How long a handler's transaction may last. The server enforces it too, since a frozen process can't. */
export const LENT_MS_MAX = MINUTE;

// The default server setting may be `off`, which would acknowledge what a power cut then loses.
const DURABLE = "case current_setting('synchronous_commit') when 'remote_apply' then 'remote_apply' else 'on' end";

// Our short statements all go by index. Left free, the planner caches a scan chosen while a table was still empty.
const PLANNER = {
  enable_seqscan: "off",
  enable_bitmapscan: "off",
  enable_hashjoin: "off",
  enable_mergejoin: "off",
  plan_cache_mode: "force_generic_plan",
  jit: "off",
};

// A frozen process, or a host that lost power, must not keep its orders locked for longer than a lease.
const TIMEOUTS = {
  idle_in_transaction_session_timeout: "15s",
  lock_timeout: "20s",
  statement_timeout: `${QUERY_TIMEOUT_MS / SECOND}s`,
};

const TUNING = Object.entries({ ...PLANNER, ...TIMEOUTS, bytea_output: "hex" });

function tune(local: boolean): string {
  const settings = TUNING.map(([name, value]) => `set_config('${name}', '${value}', ${local})`);
  return `select set_config('synchronous_commit', ${DURABLE}, ${local}), ${settings.join(", ")}`;
}

/** Sets a time limit for this transaction, unless the app or its server has a stricter one. */
function limit(name: string): string {
  const most = `'${LENT_MS_MAX / SECOND}s'`;
  const now = `current_setting('${name}')`;
  return `set_config('${name}', case when ${now}::interval between '1ms' and ${most} then ${now} else ${most} end, true)`;
}

const UNTUNE = Object.keys({ ...PLANNER, ...TIMEOUTS })
  .map((name) => `set local ${name} to default`)
  .join("; ");

/** The app may have left a shared connection in a role of its own, such as a tenant's. A role that can reach our tables stays. */
const OUR_ROLE =
  "select set_config('role', null, true) where not has_schema_privilege(to_regnamespace('paidonce')::oid, 'usage')";

export const COMMIT_DURABLY = `set_config('synchronous_commit', ${DURABLE}, true)`;

/** Undoes whatever was set on a connection that is ours alone, and gives it our settings. */
export const TUNE_CONNECTION = `select set_config('session_authorization', null, false); reset role; reset all; ${tune(false)}; set default_transaction_isolation = 'read committed'`;

const WRITING = "begin isolation level read committed";
const READING = "begin isolation level repeatable read read only";
const SHARED = `${OUR_ROLE}; select ${COMMIT_DURABLY}; set local bytea_output = hex`;
const LIMIT_IDLE = `select ${limit("idle_in_transaction_session_timeout")}`;
const LIMITS = `${limit("idle_in_transaction_session_timeout")}, ${limit("statement_timeout")}`;
const LIMIT_ALL = `select ${LIMITS}`;

/** A handler's own transaction holds its notice's row, so it gets the limits of one that we lend. */
export const AS_LENT = `${COMMIT_DURABLY}, ${LIMITS}`;

/** How each kind of transaction begins, on a connection that has our settings and on one that is shared with the app. */
export const BEGIN = {
  short: { tuned: WRITING, shared: `${WRITING}; ${OUR_ROLE}; ${tune(true)}` },
  plain: { tuned: `${WRITING}; ${UNTUNE}; ${LIMIT_IDLE}`, shared: `${WRITING}; ${SHARED}; ${LIMIT_IDLE}` },
  snapshot: { tuned: `${READING}; ${UNTUNE}; ${LIMIT_IDLE}`, shared: `${READING}; ${SHARED}; ${LIMIT_IDLE}` },
  lent: {
    tuned: `${WRITING}; ${UNTUNE}; ${LIMIT_ALL}`,
    shared: `${WRITING}; select current_setting('role') as role; ${SHARED}; ${LIMIT_ALL}`,
  },
};

/**
 * Ends a handler's `SET ROLE` before the commit, because behind a pooler the connection is gone after it.
 * The handler's deferred checks run first, while its role still holds.
 */
export function restoreRole(quotedRole: string): string {
  return `set constraints all immediate; select set_config('role', ${quotedRole}, false)`;
}
