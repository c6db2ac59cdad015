import type { BookedPayment, Simulator } from "../src/providers/simulator-kit/simulator.ts";
import type { Cluster } from "./cluster.ts";
import type { Acknowledged } from "./load.ts";
import type { Shop } from "./shop.ts";

/** The judge runs no code of the engine's. It has plain SQL, the providers' books, and what the outside saw. */
export interface Evidence {
  query: Cluster["query"];
  simulators: Simulator[];
  acknowledged: Acknowledged;
  shop: Shop;
}

export interface Verdict {
  problems: string[];
  payments: number;
  refunds: number;
  /** Cut off around their sending, at a provider without idempotency keys. They wait for a person, by design. */
  refundsUnknown: number;
}

interface StoredPayment {
  reference: string;
  orderId: string;
  status: string;
  amountMinor: number;
  salesMinor: number;
  refundsMinor: number;
  feesMinor: number;
  refunds: { id: string; reference: string | null; status: string; amountMinor: number; unknown: boolean }[];
}

const balance = (account: string): string => `
  (select coalesce(sum(case when debit = '${account}' then amount_minor else -amount_minor end), 0)::int
   from paidonce.ledger where payment_id = p.id and '${account}' in (debit, credit))`;

const PAYMENTS = `
  select p.reference, p.order_id as "orderId", o.status, p.amount_minor::int as "amountMinor",
    -${balance("sales")} as "salesMinor", ${balance("refunds")} as "refundsMinor", ${balance("fees")} as "feesMinor",
    (select coalesce(json_agg(json_build_object('id', r.id, 'reference', r.reference, 'status', r.status,
       'amountMinor', r.amount_minor, 'unknown', x.status = 'unknown' and a.provider = 'paystack')), '[]')
     from paidonce.refunds r left join paidonce.operations x on x.id = r.id where r.payment_id = p.id) as refunds
  from paidonce.payments p left join paidonce.orders o on o.id = p.order_id join paidonce.accounts a on a.id = p.account_id`;

const LOOSE_ENDS = `
  select 'event ' || id || ' is ' || status as problem from paidonce.events where status in ('received', 'failed')
  union all select 'notice ' || id || ' is ' || status from paidonce.notices where status <> 'delivered'
  union all select 'operation ' || id || ' is ' || status || ' after ' || sends || ' sends (' || coalesce(problem, '') || ')'
    from paidonce.operations where status in ('planned', 'sent', 'refused')
  union all select 'case ' || kind || ' is open: ' || summary from paidonce.cases where status = 'open' and kind <> 'operation_unknown'
  union all select 'order ' || order_id || ' was shipped unpaid' from shipments s
    where not exists (select from paidonce.payments p where p.order_id = s.order_id)`;

export async function judge(evidence: Evidence): Promise<Verdict> {
  const { query, simulators, acknowledged, shop } = evidence;
  const problems = [...(await lostAcknowledgements(evidence))];
  const stored = await query<StoredPayment>(PAYMENTS);
  const shipments = await counts(query, "select order_id from shipments");
  const byReference = new Map(stored.map((payment) => [payment.reference, payment]));
  const booked = simulators.flatMap((simulator) => simulator.books());
  if (stored.length !== booked.length)
    problems.push(`we have ${stored.length} payments, the providers ${booked.length}`);

  for (const theirs of booked) {
    const ours = byReference.get(theirs.reference);
    const orderId = acknowledged.attempts.get(theirs.attemptId ?? "") ?? "";
    const differences: Difference[] = [
      ...(ours ? comparePayment(ours, theirs) : []),
      ["its order", ours?.orderId, orderId],
      ["shipments", shipments.get(orderId) ?? 0, 1],
      ["ids of its ship notice", shop.shipNotices.get(orderId)?.size ?? 0, 1],
    ];
    for (const [what, found, expected] of differences) {
      if (found !== expected) problems.push(`payment ${theirs.reference}, ${what}: ${found}, not ${expected}`);
    }
  }
  for (const { problem } of await query<{ problem: string }>(LOOSE_ENDS)) problems.push(problem);
  return {
    problems,
    payments: booked.length,
    refunds: booked.flatMap(({ refunds }) => refunds).length,
    refundsUnknown: stored.flatMap(({ refunds }) => refunds).filter(({ unknown }) => unknown).length,
  };
}

type Difference = [what: string, found: unknown, expected: unknown];

function comparePayment(ours: StoredPayment, theirs: BookedPayment): Difference[] {
  const known = ours.refunds.filter(({ unknown }) => !unknown);
  const listed = (refunds: { reference: string | null; status: string; amountMinor: number }[]): string =>
    `[${refunds.map(({ reference, status, amountMinor }) => `${reference} ${status} ${amountMinor}`)}]`;
  const refundedMinor = theirs.refunds.reduce(
    (sum, { status, amountMinor }) => sum + (status === "succeeded" ? amountMinor : 0),
    0,
  );
  return [
    ["its order's status", ours.status, "confirmed"],
    ["amount", ours.amountMinor, theirs.amountMinor],
    ["sales in the ledger", ours.salesMinor, theirs.amountMinor],
    ["fees in the ledger", ours.feesMinor, theirs.feeMinor ?? 0],
    ["refunds in the ledger", ours.refundsMinor, refundedMinor],
    ["refunds", listed(known), listed(theirs.refunds)],
    // The load asks for at most one refund of each payment.
    ["repeated refunds", Math.max(ours.refunds.length, theirs.refunds.length, 1) - 1, 0],
  ];
}

/** The sweeper would make up for a lost webhook, so right books alone don't show that none was lost. */
async function lostAcknowledgements({ query, acknowledged }: Evidence): Promise<string[]> {
  const lost: string[] = [];
  const bodies = await counts(
    query,
    "select encode(sha256(body), 'hex') from paidonce.event_bodies join paidonce.events on id = event_id",
  );
  for (const [body, deliveries] of acknowledged.webhooks) {
    if ((bodies.get(body) ?? 0) < deliveries) lost.push(`an acknowledged webhook is lost (SHA-256 ${body})`);
  }
  for (const table of ["orders", "attempts", "refunds"] as const) {
    const ids = await counts(query, `select id from paidonce.${table}`);
    for (const id of acknowledged[table].keys())
      if (!ids.has(id)) lost.push(`${id} was acknowledged, and is not in ${table}`);
  }
  return lost;
}

async function counts(query: Cluster["query"], values: string): Promise<Map<string, number>> {
  const rows = await query<{ value: string; count: number }>(
    `select value, count(*)::int from (${values}) t (value) group by 1`,
  );
  return new Map(rows.map(({ value, count }) => [value, count]));
}
