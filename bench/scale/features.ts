// Every feature that is timed, and the way to it through each edge that has one.
import { randomUUID } from "node:crypto";
import type { Payments } from "../../src/index.ts";
import { required } from "../../src/platform/collections.ts";
import { DAY } from "../../src/platform/time.ts";
import type { Site } from "./site.ts";

/** The names of one stored order and of what hangs from it. Each timed call gets another. */
export type Sample = Record<
  "id" | "key" | "reference" | "email" | "customerId" | "position" | "attemptId" | "checkoutId",
  string
> &
  Record<"paymentId" | "providerReference" | "refundReference" | "eventId" | "eventKey" | "caseId", string>;

export interface Ways {
  library?(library: Payments): Promise<unknown>;
  api?: string | { path: string; body: object };
  console?: string;
  cli?: string[];
}

export interface Feature {
  /** For the library, the API and the console. The CLI's time is mostly Node's start. */
  targetMs: number;
  /** Whatever this does itself is not timed. */
  ways(sample: Sample, site: Site): Ways | Promise<Ways>;
}

type Query = Record<string, string>;

const search = (query: Query): string => `?${new URLSearchParams(query)}`;

export const daysAgo = (days: number): string => new Date(Date.now() - days * DAY).toISOString().slice(0, 10);

export const YEAR = { from: daysAgo(366), to: daysAgo(0) };

const page = (ways: Feature["ways"]): Feature => ({ targetMs: 50, ways });

type Listed = "orders" | "refunds" | "customers" | "events" | "notices" | "cases";

/** Filters that the console doesn't offer. */
const API_ONLY = ["key", "owed", "type", "kind", "minAmountMinor"];

function list(name: Listed, filters: Query | ((sample: Sample) => Query) = {}): Feature {
  return page((sample) => {
    const query = typeof filters === "function" ? filters(sample) : filters;
    const flags = Object.entries(query).flatMap(([flag, value]) => [`--${flag}`, value]);
    return {
      library: (library) => library[name].list(query),
      api: `/v1/${name}${search(query)}`,
      ...(!API_ONLY.some((filter) => filter in query) && { console: `/${name}${search(query)}` }),
      ...(name === "cases" && { cli: ["cases", ...flags] }),
    };
  });
}

const searchBy = (name: keyof Sample): Feature => searchFor((sample) => sample[name]);

function searchFor(typed: (sample: Sample) => string): Feature {
  return {
    targetMs: 100,
    ways(sample) {
      const query = { q: typed(sample) };
      return {
        library: (library) => library.search(query),
        api: `/v1/search${search(query)}`,
        console: `/search${search(query)}`,
      };
    },
  };
}

function report(more: { by?: "day" | "month"; timeZone?: string }): Feature {
  const query = { ...YEAR, ...more };
  const flags = ["--from", YEAR.from, "--to", YEAR.to, "--time-zone", more.timeZone ?? "UTC"];
  return {
    targetMs: 1000,
    ways: () => ({
      library: ({ reports }) => reports.payments(query),
      api: `/v1/reports/payments${search(query)}`,
      console: `/report${search(query)}`,
      cli: ["report", ...flags, ...(more.by ? ["--by", more.by] : [])],
    }),
  };
}

function rowPayments(row: Query): Feature {
  const query = { ...YEAR, ...row };
  return page(() => ({
    library: ({ reports }) => reports.rowPayments(query),
    api: `/v1/reports/payments/items${search(query)}`,
    console: `/report/payments${search(query)}`,
  }));
}

const SALE = { amountMinor: 4999, currency: "USD", customer: { email: "buyer@example.com" } };

const newOrder = async ({ orders }: Payments): Promise<string> =>
  (await orders.create({ key: randomUUID(), ...SALE })).id;

export const FEATURES: Record<string, Feature> = {
  "create order": page(() => ({ library: newOrder, api: { path: "/v1/orders", body: SALE } })),
  "start attempt": page(async (_, { library }) => {
    const [id, body] = [await newOrder(library), { account: "stripe" }];
    return { library: ({ attempts }) => attempts.create(id, body), api: { path: `/v1/orders/${id}/attempts`, body } };
  }),
  refund: page(async (_, { library, sandbox }) => {
    const id = await newOrder(library);
    sandbox.simulator.pay((await library.attempts.create(id, { account: "stripe" })).id);
    const [payment] = (await library.orders.refresh(id)).payments;
    const body = { paymentId: required(payment, "the payment to refund").id, amountMinor: 1000 };
    return { library: ({ refunds }) => refunds.create({ key: id, ...body }), api: { path: "/v1/refunds", body } };
  }),
  order: page(({ id }) => ({
    library: ({ orders }) => orders.get(id),
    api: `/v1/orders/${id}`,
    console: `/orders/${id}`,
  })),
  timeline: page(({ id }) => ({
    library: ({ orders }) => orders.timeline(id),
    api: `/v1/orders/${id}/timeline`,
    cli: ["timeline", id],
  })),
  payment: page(({ paymentId: id }) => ({
    library: ({ payments }) => payments.get(id),
    api: `/v1/payments/${id}`,
    console: `/payments/${id}`,
  })),
  event: page(({ eventId: id }) => ({
    library: ({ events }) => events.get(id),
    api: `/v1/events/${id}`,
    console: `/events/${id}`,
  })),
  case: page(({ caseId: id }) => ({
    library: ({ cases }) => cases.get(id),
    api: `/v1/cases/${id}`,
    console: `/cases/${id}`,
  })),
  customer: page(({ customerId: id }) => ({
    library: ({ customers }) => customers.get(id),
    api: `/v1/customers/${id}`,
    console: `/customer${search({ id })}`,
  })),
  "customer with most orders": page(() => ({ console: "/customer?id=regular" })),

  orders: list("orders"),
  "orders, a deep page": list("orders", ({ position }) => ({ cursor: position })),
  "orders by key": list("orders", ({ key }) => ({ key })),
  "orders by reference": list("orders", ({ reference }) => ({ reference })),
  "orders by email": list("orders", ({ email }) => ({ email })),
  "orders by customer": list("orders", ({ customerId }) => ({ customerId })),
  "orders of the customer with most": list("orders", { customerId: "regular" }),
  "orders confirmed": list("orders", { status: "confirmed" }),
  "orders cancelled": list("orders", { status: "cancelled" }),
  "orders awaiting confirmation": list("orders", { status: "paid" }),
  "orders owed": list("orders", { owed: "true" }),
  "orders of an account": list("orders", { account: "razorpay" }),
  "orders of one day": list("orders", { from: daysAgo(200), to: daysAgo(200) }),
  "orders above any sum": list("orders", { currency: "USD", minAmountMinor: "9000000" }),
  "orders by every filter": list("orders", { ...YEAR, account: "paystack", status: "cancelled", q: "example" }),
  refunds: list("refunds"),
  "refunds above any sum": list("refunds", { currency: "USD", minAmountMinor: "9000000" }),
  "refunds failed": list("refunds", { status: "failed" }),
  customers: list("customers"),
  events: list("events"),
  "events of an order": list("events", ({ id }) => ({ orderId: id })),
  "events of an account": list("events", { account: "razorpay" }),
  "events waiting": list("events", { status: "received" }),
  "events failed": list("events", { status: "failed" }),
  "events duplicated": list("events", { status: "duplicated" }),
  "events duplicated, on an account with none": list("events", { status: "duplicated", account: "paystack" }),
  notices: list("notices"),
  "notices of an order": list("notices", ({ id }) => ({ orderId: id })),
  "notices pending": list("notices", { status: "pending" }),
  "notices parked": list("notices", { status: "parked" }),
  "notices of a common type": list("notices", { type: "order.confirmed" }),
  "notices of a type never sent": list("notices", { type: "refund.failed" }),
  "cases open": list("cases", { status: "open" }),
  "cases resolved": list("cases", { status: "resolved" }),
  "cases of a kind never opened": list("cases", { kind: "over_refunded" }),

  "search by order id": searchBy("id"),
  "search by key": searchBy("key"),
  "search by reference": searchBy("reference"),
  "search by email": searchBy("email"),
  "search by customer": searchBy("customerId"),
  "search by attempt id": searchBy("attemptId"),
  "search by checkout id": searchBy("checkoutId"),
  "search by payment id": searchBy("paymentId"),
  "search by provider's reference": searchBy("providerReference"),
  "search by refund's reference": searchBy("refundReference"),
  "search by event id": searchBy("eventId"),
  "search by provider's event id": searchBy("eventKey"),
  "search by part of an email": searchFor(({ email }) => email.slice(3, 10)),
  "search by part of a reference": searchFor(({ reference }) => reference.slice(2, 9)),
  "search by a part that every order has": searchFor(() => "example"),
  "search by a sum": searchFor(() => "49.99"),
  "search by a sum that no order has": searchFor(() => "7316.42"),
  "search by a card": searchFor(() => "4242"),
  "search by part of an email and a card": searchFor(({ email }) => `${email.slice(3, 10)} 4242`),
  "search by the start of an id": searchFor(({ id }) => id.slice(0, 12)),
  "search that finds nothing": searchFor(() => randomUUID()),

  overview: page(() => ({ console: "" })),
  accounts: page(() => ({ library: ({ accounts }) => accounts.list(), api: "/v1/accounts" })),
  metrics: page(() => ({ api: "/metrics" })),
  "a year's report": report({}),
  "a year's report by month": report({ by: "month", timeZone: "Africa/Johannesburg" }),
  "a year's report by day, half an hour off UTC": report({ by: "day", timeZone: "Asia/Kolkata" }),
  "payments behind a large row": rowPayments({ provider: "stripe", currency: "USD", method: "card:visa" }),
  "payments behind a small row": rowPayments({ provider: "stripe", currency: "JPY", method: "card:visa" }),
  "payments behind a row of a handful": rowPayments({ provider: "stripe", currency: "GBP", method: "card:diners" }),
};
