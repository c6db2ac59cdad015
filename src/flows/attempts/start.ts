import { z } from "zod";
import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { type ActingOnOrder, causeOf, revisionSeen } from "../../core/records/acting.ts";
import { changeRecord } from "../../core/records/change.ts";
import { readRecord } from "../../core/records/load.ts";
import { attemptView, describeOrder } from "../../core/records/views.ts";
import {
  addAttempt,
  CREATION_MS,
  dropUnseenAttempt,
  isBeingCreated,
  recordCheckout,
} from "../../core/rules/attempts.ts";
import { byId, type Draft, orderOf } from "../../core/rules/draft.ts";
import type { AttemptRow, Cause, OrderRow } from "../../core/rules/record.ts";
import { outstandingMinor } from "../../core/rules/sums.ts";
import { mayHaveLostPayment } from "../../core/settlement/lost-checkouts.ts";
import { callProvider, providerFailure } from "../../core/settlement/provider-calls.ts";
import type { StartedAttempt } from "../../core/shapes/orders.ts";
import { messageOf, PaidonceError, validate, wrongField } from "../../platform/errors.ts";
import { emailAddress, id, idempotencyKey, text } from "../../platform/input.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import { MINUTE } from "../../platform/time.ts";
import type { Checkout, ProviderIo } from "../../providers/contract/adapter.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { callForCustomer } from "../cards/provider-customers.ts";
import { chargeCard } from "./charge.ts";
import { clearRefusedCheckouts, reportRefusedCheckout } from "./refusals.ts";
import { withSlot } from "./slot.ts";

export const attemptInput = z.strictObject({
  /** May be left out where only one account can take the order. */
  account: id.optional(),
  /** `widget` gives the token for the provider's embedded form or mobile sheet. */
  kind: z.enum(["hosted", "widget"]).default("hosted"),
  /** For a provider that insists on one, where the shop gave none. Another address corrects an earlier one. */
  email: emailAddress.optional(),
  /** Hold the money on the card, to be captured later. */
  reserve: z.boolean().default(false),
  /** The buyer has agreed to the card being kept. */
  saveCard: z.boolean().default(false),
  /** The words that they agreed to, which are kept with the card. */
  consent: text(1000).default("The buyer asked for this card to be saved for later payments."),
  /** Charges this saved card, with no browser. */
  cardId: id.optional(),
  /** With `cardId`: names this charge, so that a retry can't become a second try. */
  key: idempotencyKey.optional(),
  /** With `cardId`: confirms the order on these terms, whatever becomes of the charge. */
  terms: text(200).optional(),
});

/** What `attempts.create` takes. */
export type AttemptInput = z.input<typeof attemptInput>;

type Choices = z.output<typeof attemptInput>;

/** A checkout with less time left than this is replaced, so that it doesn't close while the buyer types. */
const TIME_LEFT_MIN_MS = 2 * MINUTE;

/** Gives the order's payable attempt, making one if need be. */
export async function startAttempt(
  engine: Engine,
  orderId: string,
  input: AttemptInput = {},
  by?: ActingOnOrder,
): Promise<StartedAttempt> {
  const choices = validate(attemptInput, input);
  validate(id, orderId);
  const attempt = choices.cardId
    ? await chargeCard(engine, orderId, { ...choices, cardId: choices.cardId }, by)
    : await startCheckout(engine, orderId, choices, causeOf(by), revisionSeen(by));
  const { action } = attempt;
  return {
    ...attemptView(engine, attempt),
    widget: action?.kind === "widget" ? { token: action.token, options: action.options ?? {} } : null,
  };
}

/** The accounts that could take what the order still needs. */
export function accountsFor({ accounts }: Engine, order: OrderRow): Account[] {
  return accounts.all.filter((account) => account.mode === order.mode && refusal(account, order) === null);
}

function refusal({ adapter }: Account, order: OrderRow): string | null {
  if (order.kind === "card_setup")
    return adapter.cards?.savesWithoutPayment ? null : "It can't save a card without a payment.";
  return adapter.refuses({ amountMinor: outstandingMinor(order), currency: order.currency });
}

async function startCheckout(
  engine: Engine,
  orderId: string,
  choices: Choices,
  cause: Cause,
  ifRevision?: number,
): Promise<AttemptRow> {
  if (choices.terms) throw wrongField("terms", "goes with `cardId`. Otherwise confirm the order on terms");
  const account = choices.account ? engine.accounts.named(choices.account) : await onlyAccount(engine, orderId);
  if (await mayHaveLostPayment(engine, orderId)) {
    const problem = "The order may have been paid on a checkout that a restore has lost.";
    throw new PaidonceError(
      "payment_processing",
      `${problem} Try again a minute after \`paidonce reconcile\` has run.`,
    );
  }
  const reserve = choices.reserve || account.guaranteesReservations;
  let emailBefore: string | null = null;
  const { record, result: attempt } = await withSlot(engine, orderId, cause, {
    ifRevision,
    reuse(holder, draft) {
      const order = orderOf(draft);
      const lasts =
        holder.closeAt - draft.now >= Math.min(TIME_LEFT_MIN_MS, (holder.closeAt - holder.createdAt) / 2) ||
        holder.closeAt === order.expiresAt;
      // The provider keeps the address that the checkout was made with.
      const correctsEmail =
        account.adapter.checkouts.needsEmail &&
        order.customerEmail === null &&
        (choices.email ?? order.buyerEmail) !== order.buyerEmail;
      const same =
        !correctsEmail &&
        holder.accountId === account.id &&
        holder.kind === choices.kind &&
        holder.reserve === reserve &&
        (holder.cardConsent !== null) === (choices.saveCard || order.kind === "card_setup") &&
        // A member's consent names the price, which may have changed.
        (order.kind !== "membership" || !choices.saveCard || holder.cardConsent === choices.consent);
      if (same && lasts) return holder;
      // A checkout that the buyer may be using is not closed for one that could never be made.
      checkChoices(account, order, choices);
      return undefined;
    },
    take(draft) {
      emailBefore = orderOf(draft).buyerEmail;
      return takeSlot(engine, draft, account, { ...choices, reserve });
    },
  });
  if (!isBeingCreated(attempt)) return attempt;

  let checkout: Checkout;
  try {
    checkout = await createCheckout(engine, account, orderOf(record), attempt);
  } catch (error) {
    await changeRecord(engine, { orderId }, cause, (draft) => {
      dropUnseenAttempt(draft, attempt.id, messageOf(error));
      // The address may be what was refused, so no mail goes to it.
      if (error instanceof ProviderError && error.kind === "rejected") orderOf(draft).buyerEmail &&= emailBefore;
    });
    await reportRefusedCheckout(engine, account, error);
    throw providerFailure(account, error);
  }
  const stored = await changeRecord(engine, { orderId }, cause, (draft) => recordCheckout(draft, attempt.id, checkout));
  await clearRefusedCheckouts(engine, account);
  const made = byId(stored.record.attempts, attempt.id);
  // It took so long, or the order changed so much meanwhile, that it must not be shown to anyone.
  return made.action && made.closeAt > engine.clock.now() ? made : startCheckout(engine, orderId, choices, cause);
}

async function onlyAccount(engine: Engine, orderId: string): Promise<Account> {
  const order = orderOf(await readRecord(engine.db, { orderId }));
  const { all, setAside } = engine.accounts;
  const candidates = all.length === 1 && setAside.length === 0 ? all : accountsFor(engine, order);
  const [only] = candidates;
  if (!only) engine.accounts.refuseSetAside();
  if (only && candidates.length === 1) return only;
  const message = `is required. ${only ? `Use one of: ${candidates.map(({ name }) => name).join(", ")}` : "No account can take this order"}`;
  throw wrongField("account", message);
}

function checkChoices(account: Account, order: OrderRow, { kind, email, reserve, saveCard }: Choices): void {
  const { adapter, name, mode } = account;
  const cannot = (what: string): PaidonceError =>
    new PaidonceError("not_supported", `"${name}" can't ${what}. Use another account.`);
  if (mode !== order.mode) throw cannot(`pay a ${order.mode} order, because it is a ${mode} account`);
  if (kind === "widget" && !adapter.checkouts.widget) throw cannot("give a widget's token");
  if (reserve && !adapter.reservations) throw cannot("reserve money");
  if (saveCard && !adapter.cards) throw cannot("save cards");
  const refused = refusal(account, order);
  if (refused) throw new PaidonceError("amount_not_accepted", `"${name}" can't take this order. ${refused}`);
  if (saveCard && order.customerId === null) {
    throw wrongField("saveCard", "needs an order with a `customer.id`, who will own the card");
  }
  if (adapter.checkouts.needsEmail && !(order.customerEmail ?? order.buyerEmail ?? email)) {
    throw wrongField(
      "email",
      `"${name}" needs the buyer's email. Give \`email\` here, or \`customer.email\` on the order`,
    );
  }
}

function takeSlot({ ids, random, settings }: Engine, draft: Draft, account: Account, choices: Choices): AttemptRow {
  const order = orderOf(draft);
  checkChoices(account, order, choices);
  if (order.customerEmail === null) order.buyerEmail = choices.email ?? order.buyerEmail;
  const expiresAt = order.status === "pending" ? (order.expiresAt ?? Infinity) : Infinity;
  return addAttempt(draft, account, {
    id: ids.ofCheckout(order.id, random(32)),
    accountId: account.id,
    kind: choices.kind,
    reserve: choices.reserve,
    cardConsent: choices.saveCard || order.kind === "card_setup" ? choices.consent : null,
    closeAt: Math.min(draft.now + settings.checkoutMinutes * MINUTE, expiresAt),
  });
}

async function createCheckout(
  engine: Engine,
  account: Account,
  order: OrderRow,
  attempt: AttemptRow,
): Promise<Checkout> {
  const { links } = engine;
  const options = { priority: "buyer", deadline: attempt.createdAt + CREATION_MS } as const;
  const email = order.customerEmail ?? order.buyerEmail;
  const saveCard = attempt.cardConsent !== null;
  const lines = order.lines ?? [];
  const create = (io: ProviderIo, providerId: string | null): Promise<Checkout> =>
    account.adapter.checkouts.create(
      {
        attemptId: attempt.id,
        kind: attempt.kind === "widget" ? "widget" : "hosted",
        amountMinor: attempt.amountMinor,
        currency: attempt.currency,
        description: describeOrder(engine, order),
        reference: order.reference,
        lines: sumOf(lines, (line) => line.quantity * line.unitAmountMinor) === attempt.amountMinor ? lines : [],
        customer: { id: order.customerId, email, providerId },
        returnUrl: account.adapter.checkouts.fixedReturn ? links.fixedReturn() : links.return(order.id),
        cancelUrl: links.back(order.id),
        webhookUrl: links.webhook(account.name),
        expiresAt: attempt.closeAt,
        saveCard,
        reserve: attempt.reserve,
      },
      io,
    );
  return saveCard && order.customerId
    ? callForCustomer(engine, account, { id: order.customerId, email }, options, create)
    : callProvider(engine, account, options, (io) => create(io, null));
}
