import { z } from "zod";
import type { Erasure } from "../../../backoffice/privacy/erase.ts";
import type { Card, Customer } from "../../../core/shapes/customers.ts";
import { INTERVALS, MEMBERSHIP_STATUSES } from "../../../core/shapes/enums.ts";
import type { Membership } from "../../../core/shapes/memberships.ts";
import { anyObject, flag, int, maybeText, maybeTime, mode, money, oneOf, page, text, time, view } from "./parts.ts";

const card = view<Card>({
  id: text,
  account: text,
  brand: maybeText,
  last4: maybeText,
  expiryMonth: int.nullable(),
  expiryYear: int.nullable(),
  consent: z.object({ text, at: time }),
});

const erasure = view<Erasure>({
  orders: int,
  memberships: int,
  cards: int,
  payloads: int,
  payloadsKept: int,
  otherCustomerIds: z.array(text),
});

export const membership = view<Membership>({
  id: text,
  key: text,
  mode,
  status: z.enum(MEMBERSHIP_STATUSES),
  customerId: text,
  cardId: maybeText,
  entitlement: text,
  ...money,
  interval: z.enum(INTERVALS),
  timeZone: text,
  graceDays: int,
  description: maybeText,
  metadata: anyObject,
  period: z.object({ number: int, startsAt: time, endsAt: time, orderId: maybeText }).nullable(),
  payUrl: maybeText,
  nextTryAt: maybeTime,
  renewsAt: maybeTime,
  cancelAtPeriodEnd: flag,
  startsAt: time,
  pausedAt: maybeTime,
  endedAt: maybeTime,
  endReason: oneOf<NonNullable<Membership["endReason"]>>({
    cancelled: 0,
    cancelled_at_period_end: 0,
    unpaid: 0,
  }).nullable(),
  createdAt: time,
});

export const CUSTOMER_RESPONSES = {
  Customer: view<Customer>({
    id: text,
    cards: z.array(card),
    entitlements: z.array(
      view<Customer["entitlements"][number]>({ name: text, active: flag, until: maybeTime, source: text }),
    ),
    balances: z.array(z.object({ ...money, mode })),
  }),
  CustomerPage: page(z.object({ id: text, email: maybeText, lastOrderAt: maybeTime })),
  Erasure: erasure,
  Membership: membership,
  MembershipPage: page(membership),
};
