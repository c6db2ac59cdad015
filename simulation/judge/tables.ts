export type Sql = <Result>(text: string) => Promise<Result[]>;

type Time = string | null;

interface Rows {
  installation: { prefix: string };
  orders: {
    id: string;
    key: string;
    kind: string;
    status: string;
    amount_minor: number;
    paid_minor: number;
    refunded_minor: number;
    disputed_minor: number;
    reserved_minor: number;
    credited_minor: number;
    customer_id: string | null;
    paid_at: Time;
    expires_at: Time;
    cancelled_at: number | null;
    /** The store's charge that it stands for. */
    transaction_id: string | null;
  };
  attempts: {
    id: string;
    saves_card: boolean;
    order_id: string;
    account: string;
    kind: string;
    status: string;
    reserved: boolean;
    checkout_id: string | null;
    ended_at: Time;
  };
  payments: {
    id: string;
    found_by: string;
    order_id: string | null;
    account: string | null;
    source: string;
    reference: string;
    amount_minor: number;
    currency: string;
    reversed_at: Time;
  };
  refunds: {
    id: string;
    payment_id: string;
    origin: string;
    reference: string | null;
    status: string;
    amount_minor: number;
    reason: string | null;
    created_at: number;
  };
  disputes: { id: string; payment_id: string; reference: string; status: string; amount_minor: number };
  operations: { id: string; order_id: string | null; kind: string; status: string };
  ledger: {
    payment_id: string;
    debit: string;
    credit: string;
    amount_minor: number;
    currency: string;
    posted_at: number;
  };
  /** `banked_minor` is what the ledger has put in the bank for the statement lines that are matched to it. */
  payouts: { id: string; account: string; reference: string; status: string; banked_minor: number };
  payoutLines: { payout_id: string; kind: string; payment_id: string | null };
  payoutEntries: { payout_id: string; debit: string; credit: string; amount_minor: number };
  /** What the report's sealed sums come to, for each currency in the ledger. */
  sealedSums: { currency: string; sealed_to: number; net_minor: number };
  events: { id: number; account: string; order_id: string | null; status: string; type: string; detail: string | null };
  notices: { id: string; stream: string; type: string; status: string };
  cases: {
    kind: string;
    status: string;
    decided: boolean;
    order_id: string | null;
    payment_id: string | null;
    summary: string;
    evidence: Record<string, unknown>;
  };
  balances: { customer_id: string; amount_minor: number };
  memberships: {
    id: string;
    key: string;
    end_reason: string | null;
    order_id: string | null;
    ends_at: number | null;
    grace_ms: number;
    credit_minor: number;
    access_to: number | null;
  };
  periods: {
    membership_id: string;
    number: number;
    order_id: string;
    starts_at: number;
    ends_at: number;
    opened_at: number;
  };
  invoices: {
    kind: string;
    place: number;
    id: string;
    mode: string;
    number: string;
    reason: string;
    order_id: string;
    invoice_id: string | null;
    total_minor: number;
    taxes: { taxPercent: string | null; totalMinor: number; taxMinor: number }[];
  };
  grants: { customer_id: string; name: string; access_to: number | null };
  shipments: { order_key: string; shipped_at: number; round_began_at: number };
  /** The time at which each row of a work queue is due. */
  due: { queue: string; id: string; order_id: string | null; at: number };
}

export type Row<Name extends keyof Rows> = Rows[Name];
export type Tables = { [Name in keyof Rows]: Rows[Name][] };

const ACCOUNT = "(select name from paidonce.accounts a where a.id = account_id) as account";

const ms = (time: string): string => `date_part('epoch', ${time}) * 1000`;

const dueIn = (queue: string, orderId = "order_id"): string =>
  `select '${queue}' as queue, id::text, ${orderId} as order_id, ${ms("due_at")} as at
   from paidonce.${queue} where due_at is not null`;

const SELECTS: Record<keyof Rows, string> = {
  installation: "select prefix, created_at from paidonce.installation",
  orders: `select id, key, kind, status, amount_minor, paid_minor, refunded_minor, disputed_minor, reserved_minor, credited_minor, customer_id, paid_at, expires_at,
    ${ms("cancelled_at")} as cancelled_at, metadata->>'transactionId' as transaction_id
    from paidonce.orders`,
  attempts: `select id, order_id, ${ACCOUNT}, kind, status, reservation is not null as reserved, card_consent is not null as saves_card, checkout_id, ended_at from paidonce.attempts`,
  payments: `select id, order_id, ${ACCOUNT}, source, found_by, reference, amount_minor, currency, reversed_at from paidonce.payments`,
  refunds: `select id, payment_id, origin, reference, status, amount_minor, reason, ${ms("created_at")} as created_at from paidonce.refunds`,
  disputes: "select id, payment_id, reference, status, amount_minor from paidonce.disputes",
  operations: "select id, order_id, kind, status from paidonce.operations",
  ledger: `select payment_id, sequence, debit, credit, amount_minor, currency, ${ms("posted_at")} as posted_at from paidonce.ledger`,
  payouts: `select id, ${ACCOUNT}, reference, status, (
    select coalesce(sum(case l.debit when 'bank' then l.amount_minor else -l.amount_minor end), 0)
    from paidonce.payout_arrivals a join paidonce.ledger l on l.subject_id = a.statement_line_id where a.payout_id = o.id) as banked_minor
    from paidonce.payouts o`,
  payoutLines: "select payout_id, number, kind, payment_id from paidonce.payout_lines",
  payoutEntries: `select subject_id as payout_id, sequence, debit, credit, amount_minor from paidonce.ledger where subject_kind = 'payout'`,
  sealedSums: `select currency, (select ${ms("sealed_to")} from paidonce.report_progress) as sealed_to,
    coalesce(sum(gross_minor + surcharges_minor - refunds_minor - disputes_minor - known_fees_minor), 0) as net_minor
    from (select distinct currency collate "C" from paidonce.ledger) c left join paidonce.report_slots using (currency) group by 1`,
  events: `select id, ${ACCOUNT}, order_id, status, type, detail from paidonce.events`,
  notices: "select id, stream, type, status from paidonce.notices where destination = 'shop'",
  cases: "select id, kind, status, decided, order_id, payment_id, summary, evidence from paidonce.cases",
  balances: "select customer_id, amount_minor from paidonce.balances",
  memberships: `select id, key, end_reason, credit_minor, period->>'orderId' as order_id, period->'endsAt' as ends_at,
    greatest(grace_days * 24, 1) * 3600000 as grace_ms,
    (select max(${ms("until")} + leeway_ms) from paidonce.grants where source_id = id) as access_to from paidonce.memberships`,
  periods: `select membership_id, number, order_id, ${ms("starts_at")} as starts_at, ${ms("ends_at")} as ends_at,
    (select ${ms("created_at")} from paidonce.orders where id = order_id) as opened_at from paidonce.membership_periods`,
  invoices:
    "select kind, place, id, mode, number, reason, order_id, invoice_id, total_minor, taxes from paidonce.invoices",
  grants: `select customer_id, name, ${ms("until")} + leeway_ms as access_to from paidonce.grants`,
  shipments: "select order_key, shipped_at, round_began_at from public.shipments",
  due: [
    dueIn("orders", "id"),
    dueIn("attempts"),
    dueIn("payments"),
    dueIn("operations"),
    dueIn("memberships", "null"),
    dueIn("purchases", "null"),
    dueIn("access", "null"),
  ].join(" union all "),
};

export async function readTables(sql: Sql): Promise<Tables> {
  const tables: Record<string, unknown[]> = {};
  for (const [name, select] of Object.entries(SELECTS)) {
    const [result] = await sql<{ rows: unknown[] | null }>(
      `select json_agg(r) as rows from (${select} order by 1, 2) r`,
    );
    tables[name] = result?.rows ?? [];
  }
  return tables as Tables;
}
