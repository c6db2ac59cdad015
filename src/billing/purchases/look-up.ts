import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { askProvider, beginLookUp, type Occasion } from "../../core/settlement/look-up.ts";
import type { CallOptions } from "../../core/settlement/provider-calls.ts";
import { PaidonceError } from "../../platform/errors.ts";
import type { PurchaseSubject } from "../../providers/contract/messages.ts";
import type { PurchaseSnapshot, Purchases } from "../../providers/contract/purchases.ts";
import { knownPurchase, PURCHASE_FIELDS } from "./rows.ts";
import type { StoredPurchase } from "./rules.ts";
import { type FetchedPurchase, settlePurchase } from "./settle.ts";

export interface PurchaseQuestion extends CallOptions {
  subject: PurchaseSubject;
  /** The stored purchase that the subject names, where the caller has it. */
  known?: StoredPurchase | undefined;
  deliveries?(): Promise<Buffer[]>;
}

export function purchasesOf({ name, adapter }: Account): Purchases {
  if (adapter.purchases) return adapter.purchases;
  throw new PaidonceError("not_supported", `"${name}" sells no subscriptions of its own. Name a store's account.`);
}

// The index is on a hash, because a reference can be longer than an index row.
const BY_REFERENCE = `
  select ${PURCHASE_FIELDS} from paidonce.purchases t
  where t.account_id = $1 and md5(t.reference) = md5($2) and t.reference = $2
  order by t.environment, t.position`;

const HELD_BY_CUSTOMERS = `
  select ${PURCHASE_FIELDS} from paidonce.purchases t
  where t.account_id = $1 and t.customer_id = any($2) and t.state in ('active', 'grace')
  order by t.environment, t.position`;

/** Asks the store. No lock is held meanwhile. */
export async function lookUpPurchases(
  engine: Engine,
  account: Account,
  question: PurchaseQuestion,
): Promise<PurchaseSnapshot[]> {
  const { subject, deliveries = async (): Promise<Buffer[]> => [] } = question;
  const { reference, transaction, customerIds } = subject;
  const ask = (about: PurchaseSubject, stored: StoredPurchase | undefined): Promise<PurchaseSnapshot[]> => {
    const known = stored ? knownPurchase(stored) : null;
    // A new charge, which most messages are about, needs no reading of the older ones.
    const thorough = !transaction || transaction.refunded === true || !!known?.transactionIds.includes(transaction.id);
    const query = { ...about, known, thorough, deliveries };
    return askProvider(engine, account, question, (io) => purchasesOf(account).lookUp(query, io));
  };
  const known =
    question.known ??
    (reference ? (await engine.db.query<StoredPurchase>(BY_REFERENCE, [account.id, reference]))[0] : undefined);
  const found = [...(await ask(subject, known))];
  if (!customerIds) return found;

  // One that these customers held and that the store no longer lists for them has gone to someone else.
  for (const stored of await engine.db.query<StoredPurchase>(HELD_BY_CUSTOMERS, [account.id, customerIds])) {
    if (!found.some((seen) => seen.reference === stored.reference))
      found.push(...(await ask({ reference: stored.reference }, stored)));
  }
  return found;
}

/** A test account follows no real purchase, since all that it records is test money. */
export function isFollowed({ mode }: Account, { environment }: PurchaseSnapshot): boolean {
  return mode === "live" || environment === "test";
}

export interface Looked {
  seen: PurchaseSnapshot[];
  /** Those of them that the account follows, as they are now stored. */
  purchases: StoredPurchase[];
  /** The ids of those that changed. */
  news: Set<string>;
}

/** Looks up, then settles each purchase in a transaction of its own, so that one which must wait holds up no other customer. */
export async function lookAtPurchases(
  engine: Engine,
  account: Account,
  question: PurchaseQuestion & Occasion & Pick<FetchedPurchase, "claimant">,
): Promise<Looked> {
  const begun = await beginLookUp(engine, account, question);
  const looked: Looked = { seen: await lookUpPurchases(engine, account, question), purchases: [], news: new Set() };
  for (const seen of looked.seen.filter((each) => isFollowed(account, each))) {
    const { purchase, news } = await settlePurchase(engine, { ...begun, seen, claimant: question.claimant });
    looked.purchases.push(purchase);
    if (news) looked.news.add(purchase.id);
  }
  return looked;
}
