import type { PurchaseQuery, PurchaseSnapshot } from "../../contract/purchases.ts";
import type { Mode } from "../../contract/snapshot.ts";
import type { Api } from "./api.ts";
import * as objects from "./objects.ts";
import { kindOf, oneOffStatus, purchaseIdentity, subscriptionStatus, transactionSnapshot } from "./purchases.ts";

interface Search {
  api: Api;
  environment: Mode;
  query: PurchaseQuery;
}

/** Apple can't be asked by customer, so only a reference finds anything. */
export async function lookUp(api: Api, query: PurchaseQuery): Promise<PurchaseSnapshot[]> {
  const { reference, known, hints } = query;
  if (reference === undefined || !/^\d{1,40}$/.test(reference)) return [];
  // What is stored comes first, so that a sandbox purchase is never taken for a real one with the same id.
  const named = known?.environment ?? hints?.environment;
  const find = (known?.kind ?? hints?.kind) === "subscription" ? findSubscription : findAny;
  for (const environment of api.account.environments.filter((each) => each === (named ?? each))) {
    const purchase = await find({ api, environment, query }, reference);
    if (purchase) return [purchase];
  }
  return [];
}

async function findAny(search: Search, id: string): Promise<PurchaseSnapshot | null> {
  const { api, environment } = search;
  const answer = await api.find({ environment, path: `/inApps/v1/transactions/${id}` }, objects.transactionInfo);
  if (!answer) return null;
  const row = await api.verifier.transaction(environment, answer.signedTransactionInfo);
  if (kindOf(row) === "subscription") return findSubscription(search, row.originalTransactionId);
  const status = oneOffStatus(api.account, row, api.io.now());
  const items = [{ productId: row.productId, quantity: row.quantity }];
  // Restoring a purchase can give it another transaction id, and charges nothing.
  const transactions = row.transactionId === row.originalTransactionId ? [{ ...transactionSnapshot(row), items }] : [];
  return { ...purchaseIdentity(api.account, row), ...status, environment, transactions };
}

async function findSubscription(search: Search, reference: string): Promise<PurchaseSnapshot | null> {
  const { api, environment, query } = search;
  const answer = await api.find({ environment, path: `/inApps/v1/subscriptions/${reference}` }, objects.statuses);
  // The answer holds all of the buyer's subscriptions.
  const entry = answer?.data
    .flatMap(({ lastTransactions }) => lastTransactions)
    .find(({ originalTransactionId }) => originalTransactionId === reference);
  if (!entry) return null;
  const latest = await api.verifier.transaction(environment, entry.signedTransactionInfo);
  const renewal = await api.verifier.renewal(environment, entry.signedRenewalInfo);
  const nothingNew =
    !query.thorough && !query.transaction && query.known?.transactionIds.includes(latest.transactionId);
  const earlier = nothingNew || latest.transactionId === reference ? [] : await otherPeriods(search, latest);
  return {
    ...purchaseIdentity(api.account, latest),
    ...subscriptionStatus(entry.status, latest, renewal),
    environment,
    transactions: [...earlier, latest].map(transactionSnapshot).sort((one, other) => one.at - other.at),
  };
}

async function otherPeriods({ api, environment }: Search, latest: objects.Transaction): Promise<objects.Transaction[]> {
  const path = `/inApps/v2/history/${latest.originalTransactionId}`;
  const call = { environment, path, query: { productType: "AUTO_RENEWABLE", sort: "ASCENDING" } };
  // A transaction that changes while the pages are read comes again, and the later copy is kept.
  const periods = new Map<string, objects.Transaction>();
  for await (const page of api.pages(call, "revision", objects.transactionPage)) {
    for (const signed of page) {
      const row = await api.verifier.transaction(environment, signed);
      if (row.originalTransactionId === latest.originalTransactionId) periods.set(row.transactionId, row);
    }
  }
  periods.delete(latest.transactionId);
  return [...periods.values()];
}
