import type { Instant } from "../../../platform/time.ts";
import { distinctById } from "../../adapter-kit/paging.ts";
import type { PurchaseQuery, PurchaseSnapshot } from "../../contract/purchases.ts";
import type { Api } from "./api.ts";
import { listsEveryPeriod } from "./money.ts";
import * as objects from "./objects.ts";
import { ofOneOff, ofSubscription } from "./purchases.ts";
import { isAnonymous } from "./webhooks.ts";

type Row = objects.Subscription | objects.Purchase;

export async function lookUp(api: Api, query: PurchaseQuery, now: Instant): Promise<PurchaseSnapshot[]> {
  const rows = await findRows(api, query);
  if (rows.length === 0) return [];
  const events = (await query.deliveries())
    .flatMap((body) => objects.readEvent(body) ?? [])
    .sort((one, other) => (one.event_timestamp_ms ?? 0) - (other.event_timestamp_ms ?? 0));

  const snapshots: PurchaseSnapshot[] = [];
  for (const [appUserId, owned] of Map.groupBy(rows, (row) => row.customer_id)) {
    const customerId = await customerBehind(api, appUserId);
    const evidence = { events, receipts: await api.receipts(appUserId) };
    for (const row of owned) {
      const entitlements = await api.allItems(row.entitlements, objects.entitlement);
      snapshots.push({
        reference: row.id,
        store: row.store,
        environment: row.environment === "production" ? "live" : "test",
        customerId,
        entitlements: entitlements.map(({ lookup_key }) => lookup_key),
        ...("gives_access" in row
          ? ofSubscription(row, await periodsOf(api, row), evidence, now)
          : ofOneOff(row, evidence)),
      });
    }
  }
  return snapshots;
}

async function findRows(api: Api, { reference, known, customerIds = [] }: PurchaseQuery): Promise<Row[]> {
  const rows: Row[] = [];
  for (const id of customerIds) {
    rows.push(...(await api.list(["customers", id, "subscriptions"], objects.subscription)));
    rows.push(...(await api.list(["customers", id, "purchases"], objects.purchase)));
  }
  if (reference !== undefined && !rows.some(({ id }) => id === reference)) {
    const renewing =
      known?.kind === "one_off" ? null : await api.find(["subscriptions", reference], objects.subscription);
    const row = renewing ?? (await api.find(["purchases", reference], objects.purchase));
    if (row) rows.push(row);
  }
  // Two names may be one customer.
  return distinctById(rows);
}

/** Someone who bought before logging in keeps the anonymous id, and ours is an alias. The first login counts. */
async function customerBehind(api: Api, appUserId: string): Promise<string | null> {
  if (!isAnonymous(appUserId)) return appUserId;
  const aliases = await api.list(["customers", appUserId, "aliases"], objects.alias);
  return aliases.sort((one, other) => one.created_at - other.created_at).find(({ id }) => !isAnonymous(id))?.id ?? null;
}

/** Oldest first. */
async function periodsOf(api: Api, row: objects.Subscription): Promise<objects.Transaction[]> {
  if (row.store === "promotional" || row.status === "incomplete") return [];
  if (listsEveryPeriod(row.store)) {
    // This list takes no `limit`.
    const periods = await api.list(["subscriptions", row.id, "transactions"], objects.transaction, "");
    return periods.sort((one, other) => one.purchased_at - other.purchased_at);
  }
  const id = row.store_subscription_identifier;
  return id ? [{ id, purchased_at: row.current_period_starts_at }] : [];
}
