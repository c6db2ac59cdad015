import { knownPurchase, PURCHASE_FIELDS } from "../../billing/purchases/rows.ts";
import type { StoredPurchase } from "../../billing/purchases/rules.ts";
import { PROVIDER_LAG_MS } from "../../core/rules/snapshots.ts";
import { attemptJson, type FoundAttempt } from "../../core/settlement/subjects.ts";
import type { Database } from "../../platform/database/database.ts";
import { timestamp } from "../../platform/database/table.ts";
import type { Money } from "../../platform/money/amounts.ts";
import { type Clock, DAY } from "../../platform/time.ts";
import type { Adapter, ProviderIo } from "../../providers/contract/adapter.ts";

/** A payment, purchase or checkout of an account. Only the same merchant's key can look it up, which proves whose a key is. */
export interface Trace {
  /** Whether a key that can't see it must be another merchant's. Some providers don't show an unpaid checkout. */
  conclusive: boolean;
  isSeenBy(adapter: Adapter, io: ProviderIo): Promise<boolean>;
}

/** More than one, in case the provider has lost or hidden a record. */
const TRACES_MAX = 3;

const ASKING = { thorough: false, deliveries: async (): Promise<Buffer[]> => [] };

interface KnownPayment extends Money {
  reference: string;
  attempt: FoundAttempt | null;
}

/** SQL for the attempts of the account `$1` that reached its provider. */
export const REACHED_PROVIDER = "account_id = $1 and (action is not null or checkout_id is not null or kind = 'card')";

/** What a key is tried against. */
export interface History {
  /** Empty where the account has none. */
  traces: Trace[];
  /** All are so new that the provider's reads may not show them yet, even to the right key. */
  isRecent: boolean;
}

/** A few of the account's payments, or else its purchases, or else its checkouts. Recent ones are a last resort. */
export function historyOf(
  { db, clock }: { db: Database; clock: Clock },
  accountId: number,
  end: "oldest" | "newest",
): Promise<History> {
  const few = `${end === "oldest" ? "asc" : "desc"} limit ${TRACES_MAX}`;
  const until = timestamp("$2");
  return db.snapshot(async (tx) => {
    async function find<Row>(sql: string, traceOf: (row: Row) => Trace): Promise<History | undefined> {
      for (const isRecent of [false, true]) {
        // A provider's clock may date a payment ahead of ours.
        const rows = await tx.query<Row>(sql, [accountId, clock.now() + (isRecent ? DAY : -PROVIDER_LAG_MS)]);
        if (rows.length > 0) return { traces: rows.map(traceOf), isRecent };
      }
      return undefined;
    }
    const payments = `
      select reference, amount_minor as "amountMinor", currency, ${attemptJson("p.attempt_id")} as attempt
      from paidonce.payments p where account_id = $1 and not indicative and paid_at <= ${until} order by paid_at ${few}`;
    const purchases = `
      select ${PURCHASE_FIELDS} from paidonce.purchases t
      where account_id = $1 and created_at <= ${until} order by position ${few}`;
    const attempts = `
      select ${attemptJson("a.id")} as attempt from (
        select id from paidonce.attempts where ${REACHED_PROVIDER} and created_at <= ${until} order by position ${few}) a`;
    return (
      (await find(payments, paymentTrace)) ??
      (await find(purchases, purchaseTrace)) ??
      (await find<{ attempt: FoundAttempt }>(attempts, ({ attempt }) => attemptTrace(attempt))) ?? {
        traces: [],
        isRecent: false,
      }
    );
  });
}

/** Whether a key that sees none of it must be another merchant's. */
export function tellsApart({ traces, isRecent }: History): boolean {
  return !isRecent && traces[0]?.conclusive === true;
}

function purchaseTrace(stored: StoredPurchase): Trace {
  const known = knownPurchase(stored);
  return {
    conclusive: true,
    isSeenBy: async (adapter, io) =>
      Boolean((await adapter.purchases?.lookUp({ ...ASKING, reference: known.reference, known }, io))?.length),
  };
}

function idsOf(attempt: FoundAttempt): { attemptId: string; checkoutId: string | undefined } {
  return { attemptId: attempt.id, checkoutId: attempt.checkoutId ?? undefined };
}

function paymentTrace({ reference, amountMinor, currency, attempt }: KnownPayment): Trace {
  return {
    conclusive: true,
    async isSeenBy(adapter, io) {
      const query = { ...ASKING, ...(attempt && idsOf(attempt)), paymentReference: reference, attempt };
      const snapshot = await adapter.lookUp(query, io);
      // Where payments are numbered in turn, another merchant may have one with this number, for another attempt.
      if (!snapshot || (attempt && snapshot.attemptId && snapshot.attemptId !== attempt.id)) return false;
      // An imported payment's reference may be a plain order number, which another merchant has too.
      return snapshot.payments.some(
        (seen) => seen.reference === reference && seen.amountMinor === amountMinor && seen.currency === currency,
      );
    },
  };
}

export function attemptTrace(attempt: FoundAttempt): Trace {
  return {
    conclusive: false,
    async isSeenBy(adapter, io) {
      const seen = await adapter.lookUp({ ...ASKING, ...idsOf(attempt), attempt }, io);
      if (!seen) return false;
      // An adapter may call a checkout closed just because its provider no longer finds it.
      const isThere = seen.state === "open" || seen.payments.length > 0;
      // Where checkouts are numbered in turn, another merchant may have one with this number, for another attempt.
      if (seen.attemptId) return seen.attemptId === attempt.id;
      return isThere && !!seen.checkoutId && seen.checkoutId === attempt.checkoutId;
    },
  };
}

/** Throws if the provider could not be asked, which proves nothing either way. */
export async function seesAny(adapter: Adapter, io: ProviderIo, traces: Trace[]): Promise<boolean> {
  for (const trace of traces) if (await trace.isSeenBy(adapter, io)) return true;
  return false;
}
