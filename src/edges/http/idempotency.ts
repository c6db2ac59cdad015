import type { Engine } from "../../core/engine/engine.ts";
import type { Ids } from "../../core/rules/ids.ts";

/** A string of RFC 9651, which is how the header's specification writes a key. */
const QUOTED = /^"((?:[^"\\]|\\["\\])*)"$/;

type Locate = (ids: Ids, key: string, pathId: string) => [table: string, id: string];

/** By route, the record that a key names. These are the routes through which 0.1.0 stored keys with their quotes. */
const RECORDS: Record<string, Locate> = {
  createOrder: (ids, key) => ["orders", ids.derive("ord", key)],
  saveCard: (ids, key) => ["orders", ids.derive("ord", `card setup ${key}`)],
  createMembership: (ids, key) => ["memberships", ids.derive("mem", key)],
  createRefund: (ids, key) => ["refunds", ids.carried("refund", key)],
  captureOrder: (ids, key, orderId) => ["operations", ids.carried("capture", orderId, key)],
  createAttempt: (ids, key, orderId) => ["attempts", ids.carried("charge", orderId, `key ${key}`)],
};

/**
 * The library's key for an Idempotency-Key header: `"a"` and `a` are both `a`, unless a record is stored under `"a"`.
 * Where one is stored under each, each spelling keeps its own.
 */
export async function keyOf({ db, ids }: Engine, routeName: string, pathId: string, header: string): Promise<string> {
  const bare = QUOTED.exec(header)?.[1]?.replace(/\\(.)/g, "$1") ?? header;
  const locate = RECORDS[routeName];
  if (!locate) return bare;
  const isStored = async (key: string): Promise<boolean> => {
    const [table, id] = locate(ids, key, pathId);
    return (await db.query(`select from paidonce.${table} where id = $1`, [id])).length > 0;
  };
  const quoted = `"${bare.replace(/["\\]/g, "\\$&")}"`;
  if (!(await isStored(quoted))) return bare;
  return header === bare && (await isStored(bare)) ? bare : quoted;
}
