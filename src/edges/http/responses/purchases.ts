import { z } from "zod";
import type { Purchase } from "../../../billing/purchases/read.ts";
import { PURCHASE_STATES } from "../../../providers/contract/purchases.ts";
import { flag, maybeText, maybeTime, oneOf, page, text, time, view } from "./parts.ts";

const purchase = view<Purchase>({
  id: text,
  account: text,
  store: text,
  reference: text,
  kind: oneOf<Purchase["kind"]>({ subscription: 0, one_off: 0 }),
  productId: text,
  state: z.enum(PURCHASE_STATES),
  sandbox: flag,
  customerId: maybeText,
  entitlements: z.array(text),
  active: flag,
  until: maybeTime,
  renews: flag,
  replacedBy: maybeText,
  acknowledgeBy: maybeTime,
  transactions: z.array(z.object({ id: text, at: time, orderId: maybeText })),
  createdAt: time,
});

export const PURCHASE_RESPONSES = {
  Purchase: purchase,
  PurchasePage: page(purchase),
  PurchaseList: z.object({ data: z.array(purchase) }),
  AccountToken: z.object({ token: z.uuid() }),
};
