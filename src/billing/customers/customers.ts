import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import { readCustomerDetails } from "../../core/records/customers.ts";
import { CARDS } from "../../core/records/tables.ts";
import { orderOf } from "../../core/rules/draft.ts";
import type { CardRow } from "../../core/rules/record.ts";
import type { Customer } from "../../core/shapes/customers.ts";
import type { StartedAttempt } from "../../core/shapes/orders.ts";
import { startAttempt } from "../../flows/attempts/start.ts";
import { insertOrder } from "../../flows/orders/create.ts";
import { PaidonceError, validate } from "../../platform/errors.ts";
import { emailAddress, id, idempotencyKey, locale, text } from "../../platform/input.ts";
import { isoTime } from "../../platform/time.ts";
import { currencyCode, httpUrl } from "../../providers/adapter-kit/settings.ts";
import { readEntitlements } from "../entitlements/access.ts";

export async function getCustomer(engine: Engine, customerId: string): Promise<Customer> {
  const { db, accounts } = engine;
  validate(id, customerId);
  const cards = await db.query<CardRow>(
    `select ${CARDS.fields} from paidonce.cards where customer_id = $1 and removed_at is null order by position`,
    [customerId],
  );
  const balances = await db.query<Customer["balances"][number]>(
    'select amount_minor as "amountMinor", currency, mode from paidonce.balances where customer_id = $1 order by mode, currency',
    [customerId],
  );
  return {
    id: customerId,
    ...(await readCustomerDetails(db, customerId)),
    cards: cards.map(({ id, accountId, brand, last4, expiryMonth, expiryYear, consent, consentAt }) => ({
      id,
      account: accounts.nameOf(accountId),
      brand,
      last4,
      expiryMonth,
      expiryYear,
      consent: { text: consent, at: isoTime(consentAt) },
    })),
    balances,
    entitlements: await readEntitlements(engine, customerId),
  };
}

export async function customerCan(engine: Engine, customerId: string, entitlement: string): Promise<boolean> {
  validate(text(100), entitlement);
  const entitlements = await readEntitlements(engine, validate(id, customerId));
  return entitlements.some(({ name, active }) => name === entitlement && active);
}

export const cardSetupInput = z.strictObject({
  key: idempotencyKey.max(240),
  account: id,
  /** The currency that the card will be charged in. */
  currency: currencyCode,
  email: emailAddress.optional(),
  /** The words that the buyer agreed to. */
  consent: text(1000).optional(),
  kind: z.enum(["hosted", "widget"]).optional(),
  returnUrl: text(2000).pipe(httpUrl).optional(),
  locale: locale.nullish(),
});

export const cardSetupKey = (key: string): string => `card setup ${key}`;

/** Saves a card without a payment. It is an order that owes nothing, so it takes the same path as any other. */
export async function startCardSetup(
  engine: Engine,
  customerId: string,
  input: z.input<typeof cardSetupInput>,
): Promise<StartedAttempt> {
  const { key, account, currency, email, consent, kind, returnUrl, locale } = validate(cardSetupInput, input);
  const { mode, adapter } = engine.accounts.named(account);
  if (!adapter.cards?.savesWithoutPayment) {
    const remedy = adapter.cards ? "Use `saveCard` on an order's attempt." : "Use another account.";
    throw new PaidonceError("not_supported", `"${account}" can't save a card without a payment. ${remedy}`);
  }
  const record = await insertOrder(engine, {
    key: cardSetupKey(key),
    kind: "card_setup",
    mode,
    amountMinor: 0,
    currency,
    customer: { id: validate(id, customerId), email },
    description: "Save a card",
    returnUrl,
    locale,
  });
  return startAttempt(engine, orderOf(record).id, { account, kind, consent, saveCard: true });
}
