import { z } from "zod";
import { Entitlement } from "./entitlements.ts";
import { flag, int, maybeInt, maybeText, maybeTime, mode, money, object, shape, text, time } from "./parts.ts";

const card = object({
  id: text,
  account: text,
  brand: maybeText,
  last4: maybeText,
  expiryMonth: maybeInt,
  expiryYear: maybeInt,
  /** What the buyer agreed to, and when. */
  consent: object({ text, at: time }),
});
/** A saved card. We hold the provider's token for it, and never its number. */
export interface Card extends z.output<typeof card> {}
export const Card = shape<Card>("Card", card);

const customer = object({
  id: text,
  /** This and the next three are null until `customers.update` gives them. */
  name: maybeText,
  email: maybeText,
  address: maybeText,
  taxId: maybeText,
  cards: z.array(Card),
  balances: z.array(object({ ...money, mode })),
  /** What they may use, or once could. */
  entitlements: z.array(Entitlement),
});
/** All that is kept under one of the shop's customer ids. An id that was never used has nothing. */
export interface Customer extends z.output<typeof customer> {}
export const Customer = shape<Customer>("Customer", customer);

const customerLink = object({ url: text, expiresAt: time });
/** The address of a customer's own page. Whoever has it can act as that customer until it expires. */
export interface CustomerLink extends z.output<typeof customerLink> {}
export const CustomerLink = shape<CustomerLink>("CustomerLink", customerLink);

const permission = object({ allowed: flag });
/** Whether a customer may use something now. */
export interface Permission extends z.output<typeof permission> {}
export const Permission = shape<Permission>("Permission", permission);

const customerSummary = object({
  id: text,
  /** Their own, or else the newest among their last ten orders, or else that of their latest membership. */
  email: maybeText,
  lastOrderAt: maybeTime,
});
/** One of the shop's customer ids that has an order, a membership or details. */
export interface CustomerSummary extends z.output<typeof customerSummary> {}
export const CustomerSummary = shape<CustomerSummary>("CustomerSummary", customerSummary);

const erasure = object({
  orders: int,
  memberships: int,
  cards: int,
  payloads: int,
  /** Payloads that name the person and were kept, because their event is unfinished or has an open case. They go by themselves afterwards. */
  payloadsKept: int,
  /** The person's invoices and credit notes. The law makes a seller keep them as they were issued, with the buyer's details and the lines. */
  invoicesKept: int,
  /** Other customer ids that the email was used with. What else they have stays until you erase them by id. */
  otherCustomerIds: z.array(text),
});
/** How many of each thing one call erased. A repeat finds none. */
export interface Erasure extends z.output<typeof erasure> {}
export const Erasure = shape<Erasure>("Erasure", erasure);
