import { z } from "zod";
import { BadInput, json, type Route, type Span, type Table } from "../../../simulator-kit/index.ts";
import type { Account } from "./account.ts";
import { endpoint, integer, type Page, text } from "./endpoint.ts";
import { found } from "./errors.ts";
import type { BalanceTransaction, Intent, Row } from "./records.ts";

const limit = integer.refine((value) => value >= 1 && value <= 100, "Must be between 1 and 100").default(10);
const bound = integer.optional();
const created = z.union([
  integer.transform((second) => ({ gte: second, lte: second, gt: undefined, lt: undefined })),
  z.strictObject({ gt: bound, gte: bound, lt: bound, lte: bound }),
]);
const paging = { limit, created: created.optional(), starting_after: text.optional(), ending_before: text.optional() };

type Paging = z.output<z.ZodObject<typeof paging>>;

/** Every retrieve, list and search. All of them lag by `faults.lagMs`. */
export function readRoutes(account: Account): Route[] {
  /** Lists filter on fields of the same name: the `indexed` ones quickly, the others by a scan. */
  function resource<One extends Row, Index extends string>(
    path: string,
    gives: One["object"],
    table: Table<One, Index>,
    indexed: NoInfer<Index>[],
    scanned: (keyof One & string)[] = [],
    narrowed?: { by: string; to(value: string, given: Paging): One[] },
  ): Route[] {
    const names = [...indexed, ...scanned, ...(narrowed ? [narrowed.by] : [])];
    const filters: Record<never, z.ZodType> = Object.fromEntries(names.map((name) => [name, text.optional()]));
    const list = (given: Paging): Page => {
      const wanted: Record<string, unknown> = given;
      const index = indexed.find((name) => wanted[name] !== undefined);
      const cursor = given.starting_after ?? given.ending_before;
      if (cursor) found(table, cursor, gives, given.starting_after ? "starting_after" : "ending_before");
      const span = spanOf(given);
      if (narrowed && wanted[narrowed.by])
        return pageOf(narrowed.to(String(wanted[narrowed.by]), given), given, () => true);
      const rows = index ? table.lagged.newestBy(index, String(wanted[index]), span) : table.lagged.newestFirst(span);
      return pageOf(rows, given, (row) =>
        // An invoice is filed under its subscription, which is no field of its own.
        names.every((name) => wanted[name] === undefined || !(name in row) || Reflect.get(row, name) === wanted[name]),
      );
    };
    const get = (_given: unknown, id: string): Row => found(table.lagged, id, gives);
    return [
      endpoint(account, { kind: "read", path, gives: [gives], takes: { ...filters, ...paging }, run: list }),
      endpoint(account, { kind: "read", path: `${path}/:id`, gives, takes: {}, run: get }),
    ];
  }

  function paidOutBy(payoutId: string, { starting_after }: Paging): BalanceTransaction[] {
    const { newestFirst } = found(account.payouts.lagged, payoutId, "payout", "payout").unseen;
    return newestFirst.slice(starting_after ? newestFirst.findIndex(({ id }) => id === starting_after) + 1 : 0);
  }

  const merchant = {
    id: account.id,
    object: "account",
    charges_enabled: true,
    country: "US",
    default_currency: "usd",
    details_submitted: true,
    email: null,
    payouts_enabled: true,
    type: "standard",
  };
  return [
    { method: "GET", path: "/v1/account", kind: "read", answer: () => json(merchant) },
    endpoint(account, {
      kind: "read",
      path: "/v1/payment_intents/search",
      gives: ["payment_intent"],
      takes: { query: text, limit, page: text.optional() },
      run: (given) => search(account, given.query, { limit: given.limit, starting_after: given.page }),
    }),
    ...resource(
      "/v1/checkout/sessions",
      "checkout.session",
      account.sessions,
      ["payment_intent", "customer"],
      ["status"],
    ),
    ...resource("/v1/payment_intents", "payment_intent", account.intents, ["customer"]),
    ...resource("/v1/setup_intents", "setup_intent", account.setupIntents, ["customer"], ["payment_method"]),
    ...resource("/v1/charges", "charge", account.charges, ["payment_intent", "customer"]),
    ...resource(
      "/v1/balance_transactions",
      "balance_transaction",
      account.transactions,
      ["source"],
      ["type", "currency"],
      { by: "payout", to: paidOutBy },
    ),
    ...resource("/v1/payouts", "payout", account.payouts, [], ["status"]),
    ...resource("/v1/refunds", "refund", account.refunds, ["payment_intent", "charge"]),
    ...resource("/v1/disputes", "dispute", account.disputes, ["payment_intent", "charge"]),
    ...resource("/v1/customers", "customer", account.customers, ["email"]),
    ...resource("/v1/payment_methods", "payment_method", account.methods, ["customer"], ["type"]),
    ...resource("/v1/subscriptions", "subscription", account.subscriptions, [], ["status"]),
    ...resource("/v1/invoices", "invoice", account.invoices, ["subscription"], ["status"]),
    ...resource("/v1/invoice_payments", "invoice_payment", account.invoicePayments, ["invoice"], ["status"]),
    ...resource("/v1/events", "event", account.events, [], ["type"]),
  ];
}

function spanOf({ created, starting_after }: Paging): Span {
  const from = Math.max(created?.gte ?? 0, (created?.gt ?? -1) + 1);
  const to = Math.min(created?.lt ?? Number.POSITIVE_INFINITY, (created?.lte ?? Number.POSITIVE_INFINITY) + 1);
  return { from: from * 1000, to: to * 1000, afterId: starting_after };
}

function pageOf<One extends Row>(newestFirst: Iterable<One>, given: Paging, matches: (row: One) => boolean): Page {
  const { limit, ending_before } = given;
  const rows: One[] = [];
  for (const row of newestFirst) {
    if (ending_before ? row.id === ending_before : rows.length > limit) break;
    if (matches(row)) rows.push(row);
  }
  return {
    object: "list",
    data: ending_before ? rows.slice(-limit) : rows.slice(0, limit),
    has_more: rows.length > limit,
  };
}

const CLAUSE = /^(?:metadata\[['"]([^'"]+)['"]\]|(status|currency|customer)):(['"])(.*)\3$/;

/** Understands exact matches joined by AND. */
function search(account: Account, query: string, given: Paging): Page {
  const { world, quirks, intents } = account;
  const clauses = query.split(" AND ").map((clause) => {
    const [, key, field, , value] = CLAUSE.exec(clause.trim()) ?? [];
    if (value === undefined) throw new BadInput(`The search clause ${clause} can't be parsed.`, "query");
    return { key, field: field as keyof Intent, value };
  });
  const index = intents.asOf(() => world.now() - world.faults.lagMs - quirks.searchLagMs);
  const attempt = clauses.find(({ key }) => key === "attempt_id");
  const span = spanOf(given);
  const rows = attempt ? index.newestBy("attempt", attempt.value, span) : index.newestFirst(span);
  const page = pageOf(rows, given, (intent) =>
    clauses.every(({ key, field, value }) => (key ? intent.metadata[key] : intent[field]) === value),
  );
  return { ...page, object: "search_result", next_page: page.has_more ? page.data.at(-1)?.id : null };
}
