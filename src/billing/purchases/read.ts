import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Purchase } from "../../core/shapes/purchases.ts";
import { listRows, type Page, pageQuery } from "../../platform/database/pages.ts";
import { notFound, validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { isoTime } from "../../platform/time.ts";
import { PURCHASE_STATES } from "../../providers/contract/purchases.ts";
import { findPurchase, PURCHASE_FIELDS } from "./rows.ts";
import { isInForce, leewayMs, type StoredPurchase } from "./rules.ts";

export function purchaseView({ accounts, clock }: Engine, purchase: StoredPurchase): Purchase {
  const { id, store, reference, kind, productId, state, customerId, entitlements, renews, replacedBy } = purchase;
  const lasts = (purchase.accessUntil ?? Infinity) + leewayMs(purchase) > clock.now();
  return {
    id,
    account: accounts.nameOf(purchase.accountId),
    store,
    reference,
    kind,
    productId,
    state,
    sandbox: purchase.environment === "test",
    customerId,
    entitlements,
    active: customerId !== null && isInForce(purchase) && lasts,
    until: isoTime(purchase.accessUntil),
    renews,
    replacedBy,
    acknowledgeBy: isoTime(purchase.acknowledgeBy),
    transactions: purchase.transactions.map(({ id, at, orderId }) => ({ id, at: isoTime(at), orderId })),
    createdAt: isoTime(purchase.createdAt),
  };
}

export async function getPurchase(engine: Engine, purchaseId: string): Promise<Purchase> {
  const purchase = await findPurchase(engine.db, validate(id, purchaseId));
  if (!purchase) throw notFound("purchase", purchaseId);
  return purchaseView(engine, purchase);
}

export const purchasesQuery = z.strictObject({
  ...pageQuery,
  customerId: id.optional(),
  account: id.optional(),
  state: z.enum(PURCHASE_STATES).optional(),
});

export async function listPurchases(
  engine: Engine,
  query: z.input<typeof purchasesQuery> = {},
): Promise<Page<Purchase>> {
  const { customerId, account, state, ...page } = validate(purchasesQuery, query);
  const accountId = account && engine.accounts.named(account).id;
  const { data, next } = await listRows<StoredPurchase>(engine.db, {
    table: "purchases",
    fields: PURCHASE_FIELDS,
    filters: { "customer_id = ?": customerId, "account_id = ?": accountId, "state = ?": state },
    ...page,
  });
  return { data: data.map((purchase) => purchaseView(engine, purchase)), next };
}
