import { z } from "zod";
import { formatAmount, type Money } from "../../../platform/money/amounts.ts";
import { parseAmountOrNull } from "../../adapter-kit/amounts.ts";
import { lenient, parsedTime, text } from "../../adapter-kit/fields.ts";
import type { Page } from "../../adapter-kit/paging.ts";

// Each selection stands beside the schema that reads it. Fields that share a name but not a type have aliases.

export const optionalText = z
  .string()
  .nullish()
  .transform((value) => value || null);
export const typed = z.object({ __typename: text });
export const link = z.object({ id: text });
const time = lenient(parsedTime);

/** `Money` is a scalar, so it is selected whole. Its quantity is in rand, as text or as a number. */
export const money = z
  .object({ currency: z.string().toUpperCase(), quantity: z.union([z.string(), z.number()]) })
  .transform(({ currency, quantity }, context): Money => {
    const amountMinor = parseAmountOrNull(String(quantity), currency);
    if (amountMinor !== null) return { amountMinor, currency };
    context.addIssue({ code: "custom", message: "not a whole number of cents in a known currency" });
    return z.NEVER;
  })
  .refine(({ amountMinor }) => amountMinor >= 0, "a negative sum");

export function moneyInput({ amountMinor, currency }: Money): { quantity: string; currency: string } {
  return { quantity: formatAmount(amountMinor, currency), currency };
}

export function edges<Node>(node: z.ZodType<Node>): z.ZodType<Node[]> {
  return z
    .array(z.object({ node }))
    .nullable()
    .transform((rows) => (rows ?? []).map((row) => row.node));
}

export function connection(fields: string): string {
  return `{ edges { node { ${fields} } } pageInfo { hasNextPage endCursor } }`;
}
export function page<Row>(row: z.ZodType<Row>): z.ZodType<Page<Row>> {
  return z
    .object({ edges: edges(row), pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: optionalText }) })
    .transform(({ edges, pageInfo }) => ({ rows: edges, hasMore: pageInfo.hasNextPage, next: pageInfo.endCursor }));
}

const card = z.object({ network: optionalText, last4: optionalText });
export type Card = z.output<typeof card>;

export const BANK_REFUND = "id nonce amount status { __typename ... on RefundError { reason } }";
export const bankRefund = z.object({
  id: text,
  nonce: optionalText,
  amount: money,
  status: typed.extend({ reason: optionalText }),
});
export type BankRefund = z.output<typeof bankRefund>;

export const REQUEST = `id externalReference
  state { __typename ... on PaymentInitiationRequestCompleted {
    date amount payer { __typename ... on PaymentInitiationCardPayer { network last4 } } } }
  paymentConfirmation { __typename ... on PaymentReceived { received } }
  events { __typename occurred }
  refunds { ${BANK_REFUND} }`;
export const request = z.object({
  id: text,
  externalReference: optionalText,
  state: typed.extend({ date: time, amount: money.optional(), payer: typed.extend(card.shape).optional() }),
  paymentConfirmation: typed.extend({ received: time }).nullable(),
  events: z.array(typed.extend({ occurred: time })),
  refunds: z.array(bankRefund),
});
export type Request = z.output<typeof request>;

const retryAdvice = z.object({ retryable: z.boolean() }).nullish().catch(null);

/** What charges and card refunds have in common. */
export const MOVEMENT = `__typename id nonce amount
  state { __typename ... on TransactionSuccess { date } ... on TransactionFailure { reason } }`;
export const movement = typed.extend({
  id: text,
  nonce: optionalText,
  amount: money,
  state: typed.extend({ date: time, reason: optionalText, retryAdvice }),
});
export type Movement = z.output<typeof movement>;

export const TRANSACTION = `${MOVEMENT} externalReference interactionUrl
  paymentInitiationRequest { id } paymentConsentRequest { id externalReference } originalTransaction { id }
  ... on CardTransaction { card { network last4 } refunds { ${MOVEMENT} } }`;
export const transaction = movement.extend({
  externalReference: optionalText,
  interactionUrl: optionalText,
  retryAdvice,
  paymentInitiationRequest: link.nullable(),
  paymentConsentRequest: link.extend({ externalReference: optionalText }).nullable(),
  originalTransaction: link.nullable(),
  card: card.nullish(),
  refunds: z.array(movement).nullish(),
});
export type Transaction = z.output<typeof transaction>;

export function isRefund({ __typename }: Movement): boolean {
  return __typename.endsWith("RefundTransaction");
}

export const CONSENT = `id externalReference status { __typename }
  paymentMethodOptions { ... on CardPaymentConsentMethodOptions { initialCharge { __typename } } }
  consentDetails { ... on CardPaymentConsentDetails {
    card { network last4 expiryMonth expiryYear } authorizationTransaction { ${TRANSACTION} } } }`;
const expiryPart = lenient(z.int());
export const consent = z.object({
  id: text,
  externalReference: optionalText,
  status: typed,
  paymentMethodOptions: z.array(z.object({ initialCharge: typed.nullish() }).nullable()),
  consentDetails: z
    .object({
      card: card.extend({ expiryMonth: expiryPart, expiryYear: expiryPart }).nullish(),
      authorizationTransaction: transaction.nullish(),
    })
    .nullable(),
});
export type Consent = z.output<typeof consent>;
