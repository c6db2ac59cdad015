import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { callProvider, providerFailure } from "../../core/settlement/provider-calls.ts";
import type { Purchase } from "../../core/shapes/purchases.ts";
import { required } from "../../platform/collections.ts";
import { PaidonceError, validate, wrongField } from "../../platform/errors.ts";
import { id, text } from "../../platform/input.ts";
import { changePurchase } from "./change.ts";
import { lookAtPurchases, purchasesOf } from "./look-up.ts";
import { getPurchase, purchaseView } from "./read.ts";
import { accountToken } from "./tokens.ts";

export const checkInput = z.strictObject({
  account: id,
  /** From your own sign-in, never from the app's request. */
  customerId: id,
  /** What the store gave the app: a signed transaction or a purchase token. A store that is asked by customer needs none. */
  proof: text(32_000).nullish(),
});

/** What `purchases.check` takes. */
export type PurchaseCheckInput = z.input<typeof checkInput>;

/** What the app hands in is never trusted: it only says which purchase to fetch from the store. */
export async function checkPurchase(engine: Engine, input: PurchaseCheckInput): Promise<{ data: Purchase[] }> {
  const { account: name, customerId, proof = null } = validate(checkInput, input);
  const account = engine.accounts.named(name);
  const { readProof } = purchasesOf(account);
  if (!readProof) throw new PaidonceError("not_supported", `"${name}" takes no purchases from apps.`);
  const failed = (error: unknown): never => {
    throw providerFailure(account, error);
  };
  const options = { priority: "buyer" } as const;
  const subject = await callProvider(engine, account, options, async (io) =>
    readProof({ customerId, proof }, io),
  ).catch(failed);
  if (typeof subject === "string") throw wrongField("proof", `can't be used: ${subject}`);
  // A restore from backup may have lost the token that the app attached.
  await accountToken(engine, customerId);
  const question = { ...options, subject, claimant: customerId, cause: { cause: "shop" } } as const;
  const { seen, purchases } = await lookAtPurchases(engine, account, question).catch(failed);

  const theirs = purchases.filter((purchase) => purchase.customerId === customerId);
  if (theirs.length > 0 || subject.reference === undefined)
    return { data: theirs.map((purchase) => purchaseView(engine, purchase)) };
  if (purchases.length > 0) {
    const remedy = "Sign in as the customer who bought it, or move it with `purchases.assign`.";
    throw new PaidonceError("purchase_taken", `Purchase ${purchases[0]?.id} serves another customer. ${remedy}`);
  }
  const why =
    seen.length > 0 ? `It is a live purchase, and "${name}" is a test account.` : "The store knows no such purchase.";
  throw new PaidonceError("not_found", `${why} Check the proof and the account.`);
}

export const assignInput = z.strictObject({ customerId: id });

export async function assignPurchase(
  engine: Engine,
  purchaseId: string,
  input: z.input<typeof assignInput>,
  by?: Acting,
): Promise<Purchase> {
  const { customerId } = validate(assignInput, input);
  await getPurchase(engine, purchaseId);
  const cause = by?.actor ? ({ cause: "operator", actor: by.actor } as const) : ({ cause: "shop" } as const);
  const assigned = await changePurchase(engine, { id: purchaseId, cause }, ({ stored, twins }) => {
    const purchase = required(stored, "the purchase");
    // Due now, in case it was waiting for a customer before it could be acknowledged.
    const moved = { customerId, dueAt: engine.clock.now() };
    return { purchases: [{ ...purchase, ...moved }, ...twins.map((twin) => ({ ...twin, ...moved }))] };
  });
  return purchaseView(engine, assigned);
}
