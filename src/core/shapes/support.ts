import { z } from "zod";
import { REMEDIES } from "../rules/case-kinds.ts";
import { EVENT_STATUSES, NOTICE_STATUSES } from "./enums.ts";
import { Membership } from "./memberships.ts";
import { Case, Order, Owner, Payment } from "./orders.ts";
import { anyObject, flag, int, maybeInt, maybeText, maybeTime, object, shape, text, time } from "./parts.ts";

const gatewayEvent = object({
  id: text,
  account: text,
  type: text,
  /** The provider's id for the event, or a hash of its body. Copies share it. */
  key: text,
  status: z.enum(EVENT_STATUSES),
  /** Why it is waiting, did not apply, or failed. */
  detail: maybeText,
  orderId: maybeText,
  tries: int,
  receivedAt: time,
  lookedUpAt: maybeTime,
  finishedAt: maybeTime,
});
/** One verified delivery from a provider: a row of the gateway log. */
export interface GatewayEvent extends z.output<typeof gatewayEvent> {}
export const GatewayEvent = shape<GatewayEvent>("Event", gatewayEvent);

const eventWithBody = object({
  ...gatewayEvent.shape,
  /** Null once the payload has been removed. */
  body: maybeText,
});
/** An event, with the payload that the provider sent. */
export interface EventWithBody extends z.output<typeof eventWithBody> {}
export const EventWithBody = shape<EventWithBody>("EventWithBody", eventWithBody);

const resent = object({ resent: int });
/** How many notices are being sent again. */
export interface Resent extends z.output<typeof resent> {}
export const Resent = shape<Resent>("Resent", resent);

const replayed = object({
  replayed: int,
  /** How many of them failed again. */
  failed: int,
  /** How many have no outcome yet, as when their provider can't be reached. They are tried again by themselves. */
  waiting: int,
});
/** What became of the failed events that were replayed. The rest are dealt with. */
export interface Replayed extends z.output<typeof replayed> {}
export const Replayed = shape<Replayed>("Replayed", replayed);

const notice = object({
  id: text,
  type: text,
  destination: text,
  /** `withheld` is a ship notice whose order stopped being covered, or an email that stopped being true, while it waited. */
  status: z.enum(NOTICE_STATUSES),
  orderId: maybeText,
  sequence: int,
  data: anyObject,
  tries: int,
  lastError: maybeText,
  createdAt: time,
  deliveredAt: maybeTime,
  owner: Owner,
});
/** A message to the shop, and how its delivery stands. */
export interface Notice extends z.output<typeof notice> {}
export const Notice = shape<Notice>("Notice", notice);

const remedyPreview = object({
  remedy: z.enum(REMEDIES),
  /** Why it would be refused as things stand. Null if it can be done. */
  obstacle: maybeText,
  /** What `refund` or `credit` would give back, or what the order holds that `accept` would ship. */
  amountMinor: maybeInt,
  currency: maybeText,
});
/** What one of a case's remedies would do. */
export interface RemedyPreview extends z.output<typeof remedyPreview> {}
export const RemedyPreview = shape<RemedyPreview>("RemedyPreview", remedyPreview);

const remedied = object({
  /** Oldest first. */
  cases: z.array(
    object({
      id: text,
      owner: Owner,
      /** `ready` is a dry run's. `open` had the remedy and is still open. `refused` was left alone, for the reason in `obstacle`. */
      outcome: z.enum(["ready", "resolved", "open", "refused"]),
      obstacle: maybeText,
      amountMinor: maybeInt,
      currency: maybeText,
    }),
  ),
  /** More cases match than one call takes. */
  more: flag,
  /** Stands for these cases and their sums. Give a dry run's as `ifDigest`, and nothing is done if they have changed. */
  digest: text,
});
/** What one remedy did, or would do, to a set of cases. */
export interface Remedied extends z.output<typeof remedied> {}
export const Remedied = shape<Remedied>("Remedied", remedied);

const operatorAction = object({
  at: time,
  actor: text,
  /** Follows the actor's name in a sentence, such as "replayed event 12". */
  text,
  /** The event, notice, membership, customer or account that it was about. */
  subjectId: maybeText,
  orderId: maybeText,
});
/** Something that a named person asked for, where no ledger line or change to an order would keep their name. */
export interface OperatorAction extends z.output<typeof operatorAction> {}
export const OperatorAction = shape<OperatorAction>("Action", operatorAction);

const found = object({
  /** Also the order of any attempt, payment, refund or dispute that it names. */
  orders: z.array(Order),
  /** More orders match than are given. `orders.list` pages through them by `q`, `email`, `reference` or `customerId`. */
  moreOrders: flag,
  /** The search table is behind, as it is just after an upgrade, so orders may be missing. Whole values are always found. */
  incomplete: flag,
  /** Payments in suspense, which have no order. */
  payments: z.array(Payment),
  events: z.array(GatewayEvent),
  cases: z.array(Case),
  memberships: z.array(Membership),
  customerIds: z.array(text),
});
/** All that one piece of text names, and then the orders that it describes, each newest first. */
export interface Found extends z.output<typeof found> {}
export const Found = shape<Found>("Found", found);
