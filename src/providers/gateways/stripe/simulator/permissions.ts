import { basicAuthorization, type Call, json, Refused, type Route } from "../../../simulator-kit/index.ts";
import type { Account } from "./account.ts";

/** The permission that guards each collection, by the first part of its path. */
const OF_COLLECTION = {
  account: "connected_account",
  checkout: "checkout_session",
  payment_intents: "payment_intent",
  setup_intents: "setup_intent",
  charges: "charge",
  refunds: "charge",
  disputes: "dispute",
  balance_transactions: "balance",
  balance: "balance",
  payouts: "payout",
  customers: "customer",
  payment_methods: "payment_method",
  subscriptions: "subscription",
  invoices: "invoice",
  invoice_payments: "invoice",
  events: "event",
} as const;

/** Expanding a field reads the object that it names. */
const OF_EXPANSION = {
  payment_intent: "payment_intent",
  setup_intent: "setup_intent",
  latest_charge: "charge",
  charge: "charge",
  balance_transaction: "balance",
  customer: "customer",
  payment_method: "payment_method",
  source: "balance_transaction_source",
} as const;

type Permission = (typeof OF_COLLECTION)[keyof typeof OF_COLLECTION] | "balance_transaction_source";

/** What a restricted key may do. Writing includes reading. */
export type StripePermissions = Partial<Record<Permission, "read" | "write">>;

export function newRestrictedKey({ world, restrictedKeys }: Account, permissions: StripePermissions): string {
  const key = `rk_${world.mode}_${world.random(48)}`;
  restrictedKeys.set(key, permissions);
  return key;
}

/** The key of this account that the call carries. */
export function keyOf({ secretKey, restrictedKeys }: Account, { headers }: Call): string | undefined {
  return [secretKey, ...restrictedKeys.keys()].find(
    (key) => headers.authorization === `Bearer ${key}` || headers.authorization === basicAuthorization(key, ""),
  );
}

function lacking(granted: StripePermissions, { method, path, query, body }: Call): string | undefined {
  const guards: Record<string, Permission> = OF_COLLECTION;
  const expansionGuards: Record<string, Permission> = OF_EXPANSION;
  const own = guards[path.split("/")[2] ?? ""];
  if (own && method !== "GET" && granted[own] !== "write") return `${own}_write`;
  const fields = [...new URLSearchParams(`${query}&${body}`)].flatMap(([name, value]) =>
    name.startsWith("expand[") ? value.split(".") : [],
  );
  const unread = [own, ...fields.map((field) => expansionGuards[field])].find((one) => one && !granted[one]);
  return unread && `${unread}_read`;
}

/** The route, refusing a restricted key that lacks a permission before any parameter is looked at. */
export function guarded(account: Account, route: Route): Route {
  const answer: Route["answer"] = (call) => {
    const granted = account.restrictedKeys.get(keyOf(account, call) ?? "");
    const lacks = granted && lacking(granted, call);
    if (!lacks) return route.answer(call);
    const message = `This restricted key lacks a permission that the request needs: 'rak_${lacks}'.`;
    throw new Refused(json({ error: { type: "invalid_request_error", message } }, 403));
  };
  return { ...route, answer };
}
