import { z } from "zod";

const id = z.string().min(1);
const time = z.number().transform(Math.floor);

/** Only what decides access or money. Apple adds fields and values often, so no list of names is closed. */
export const transaction = z.object({
  transactionId: id,
  originalTransactionId: id,
  productId: id,
  type: z.string(),
  purchaseDate: time,
  expiresDate: time.optional(),
  appAccountToken: z.string().toLowerCase().optional(),
  inAppOwnershipType: z.string().optional(),
  quantity: z.int().positive().catch(1),
  /** For the whole quantity, and in thousandths whatever the currency. */
  price: z.number().optional(),
  currency: z.string().optional(),
  revocationDate: time.optional(),
  revocationType: z.string().optional(),
  /** In thousandths of a percent. */
  revocationPercentage: z.int().min(0).max(100_000).optional(),
});
export type Transaction = z.output<typeof transaction>;

export const renewal = z.object({ autoRenewStatus: z.int().optional(), gracePeriodExpiresDate: time.optional() });
export type Renewal = z.output<typeof renewal>;

export const transactionInfo = z.object({ signedTransactionInfo: id });

export const statuses = z.object({
  data: z.array(
    z.object({
      lastTransactions: z.array(
        transactionInfo.extend({ originalTransactionId: id, status: z.int(), signedRenewalInfo: id }),
      ),
    }),
  ),
});

export const transactionPage = z
  .object({ signedTransactions: z.array(id), hasMore: z.boolean(), revision: id.nullish() })
  .transform(({ signedTransactions, hasMore, revision }) => ({ rows: signedTransactions, hasMore, next: revision }));

export const notificationPage = z
  .object({
    notificationHistory: z.array(z.object({ signedPayload: id })).default([]),
    hasMore: z.boolean(),
    paginationToken: id.nullish(),
  })
  .transform(({ notificationHistory, hasMore, paginationToken }) => ({
    rows: notificationHistory.map(({ signedPayload }) => signedPayload),
    hasMore,
    next: paginationToken,
  }));
