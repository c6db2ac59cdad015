import { z } from "zod";
import { PURCHASE_STATES } from "../../providers/contract/purchases.ts";
import { flag, maybeText, maybeTime, object, shape, text, time } from "./parts.ts";

const purchase = object({
  id: text,
  account: text,
  /** Who took the money. */
  store: text,
  /** The store's name for it. */
  reference: text,
  kind: z.enum(["subscription", "one_off"]),
  productId: text,
  state: z.enum(PURCHASE_STATES),
  sandbox: flag,
  /** Null until it is known whom it serves. */
  customerId: maybeText,
  /** The names that it unlocks while it is `active`. */
  entitlements: z.array(text),
  /** Whether it gives its customer access now. */
  active: flag,
  /** The end of the paid period or of the grace. Null for good. */
  until: maybeTime,
  renews: flag,
  /** The purchase that took over from it. */
  replacedBy: maybeText,
  /** Set while the store waits for our acknowledgement. */
  acknowledgeBy: maybeTime,
  /** Oldest first. A free period has no order. */
  transactions: z.array(object({ id: text, at: time, orderId: maybeText })),
  createdAt: time,
});
/** A subscription or a one-off purchase that a store or a provider sold, as it was last fetched. */
export interface Purchase extends z.output<typeof purchase> {}
export const Purchase = shape<Purchase>("Purchase", purchase);
