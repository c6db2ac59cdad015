import { getCustomer } from "../../../billing/customers/customers.ts";
import { listInvoices } from "../../../billing/invoices/read.ts";
import { type Bill, readBill } from "../../../billing/memberships/bills.ts";
import { MEMBERSHIPS, type MembershipRow } from "../../../billing/memberships/membership.ts";
import { readCardOf, type ShownCard } from "../../../billing/memberships/terms.ts";
import { listPurchases } from "../../../billing/purchases/read.ts";
import type { Engine } from "../../../core/engine/engine.ts";
import { readRecord } from "../../../core/records/load.ts";
import { orderOf } from "../../../core/rules/draft.ts";
import type { OrderRow } from "../../../core/rules/record.ts";
import { outstandingMinor } from "../../../core/rules/sums.ts";
import type { Card } from "../../../core/shapes/customers.ts";
import type { Invoice } from "../../../core/shapes/invoices.ts";
import { listRows, type Page } from "../../../platform/database/pages.ts";
import { instant } from "../../../platform/database/table.ts";
import type { Instant } from "../../../platform/time.ts";

/** A membership, with what its member needs to know beside it. */
export interface OwnMembership {
  row: MembershipRow;
  card: ShownCard | null;
  /** Its order that is unpaid. */
  due: { amountMinor: number; payUrl: string; isUnderWay: boolean; bill: Bill | null } | null;
}

type PaidOrder = Pick<
  OrderRow,
  "id" | "mode" | "description" | "reference" | "currency" | "paidMinor" | "refundedMinor" | "disputedMinor"
> & { paidAt: Instant };

/** All that a member's page shows. */
export interface Account {
  name: string | null;
  memberships: OwnMembership[];
  /** The labels of the stores and providers that renew something by themselves. */
  stores: string[];
  cards: Card[];
  payments: Page<PaidOrder>;
  invoices: Page<Invoice>;
}

const ROWS_AT_ONCE = 12;

// Of those that have ended, the latest is enough to say why there is no access.
const OWN = `
  select ${MEMBERSHIPS.fields} from paidonce.memberships
  where customer_id = $1 and (ended_at is null or position = (
    select max(position + 0) from paidonce.memberships where customer_id = $1))
  order by ended_at is not null, position limit 100`;

const PAID_ORDER = `id, mode, description, reference, currency, paid_minor as "paidMinor",
  refunded_minor as "refundedMinor", disputed_minor as "disputedMinor", ${instant("coalesce(paid_at, created_at)")} as "paidAt"`;

export async function readOwnMembership({ db, links }: Engine, row: MembershipRow): Promise<OwnMembership> {
  const card = await readCardOf(db, row);
  const orderId = row.endedAt === null ? (row.pendingChange ?? row.period)?.orderId : null;
  if (!orderId) return { row, card, due: null };
  // The order itself is asked, because the membership learns of a payment a moment later.
  const record = await readRecord(db, { orderId });
  const order = orderOf(record);
  if (order.status !== "pending") return { row, card, due: null };
  const isUnderWay = record.attempts.some(({ status }) => status === "processing");
  const bill = await readBill(db, record);
  return { row, card, due: { amountMinor: outstandingMinor(order), payUrl: links.pay(orderId), isUnderWay, bill } };
}

export async function readAccount(
  engine: Engine,
  customerId: string,
  cursors: { payments?: string | undefined; invoices?: string | undefined } = {},
): Promise<Account> {
  const { db, accounts } = engine;
  const { name, cards } = await getCustomer(engine, customerId);
  const memberships: OwnMembership[] = [];
  for (const row of await db.query<MembershipRow>(OWN, [customerId]))
    memberships.push(await readOwnMembership(engine, row));
  const stores = (await listPurchases(engine, { customerId })).data
    .filter(({ kind, active }) => kind === "subscription" && active)
    .map(({ account, store }) => accounts.all.find(({ name }) => name === account)?.adapter.label ?? store);
  return {
    name,
    memberships,
    stores: [...new Set(stores)],
    cards,
    payments: await listRows<PaidOrder>(db, {
      table: "orders",
      fields: PAID_ORDER,
      filters: { "customer_id = ?": customerId, "paid_minor > ?": 0 },
      limit: ROWS_AT_ONCE,
      cursor: cursors.payments,
    }),
    invoices: await listInvoices(engine, { customerId, limit: ROWS_AT_ONCE, cursor: cursors.invoices }),
  };
}
