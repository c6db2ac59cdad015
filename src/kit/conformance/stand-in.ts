import assert from "node:assert/strict";
import { HOUR } from "../../platform/time.ts";
import type {
  Adapter,
  ChargeRequest,
  Checkout,
  CheckoutRequest,
  KnownAttempt,
  ProviderIo,
  Query,
  RefundRequest,
  StoredCard,
} from "../../providers/contract/adapter.ts";
import { ProviderError, type ProviderErrorKind } from "../../providers/contract/provider-error.ts";
import type { PaymentSnapshot, Snapshot } from "../../providers/contract/snapshot.ts";

/** Above every provider's minimum, and round enough for every scale. */
export const AMOUNT_MINOR = 50_000;
export const PART_MINOR = 20_000;
export const BUYER = { id: "buyer-1", email: "buyer@example.com" };
export const LINES = [
  { name: "Tea", quantity: 2, unitAmountMinor: PART_MINOR },
  { name: "Post & packing", quantity: 1, unitAmountMinor: AMOUNT_MINOR - 2 * PART_MINOR },
];

export interface Opened {
  attempt: KnownAttempt;
  checkout: Checkout;
}

export interface Paid {
  attempt: KnownAttempt;
  payment: PaymentSnapshot;
}

export function present<Value>(value: Value | null | undefined, what: string): Value {
  assert.ok(value !== null && value !== undefined, `there is no ${what}`);
  return value;
}

export function assertUnpaid(snapshot: Snapshot | null): void {
  assert.notEqual(snapshot?.state, "succeeded", "an unpaid checkout is reported as paid");
  assert.deepEqual(snapshot?.payments ?? [], [], "an unpaid checkout has payments");
  assert.notEqual(snapshot?.reservation?.status, "held", "an unpaid checkout has money reserved");
}

export function openedBy(request: CheckoutRequest, checkout: Checkout, createdAt: number): Opened {
  const { attemptId: id, kind, amountMinor, currency } = request;
  const { checkoutId, details } = checkout;
  return { checkout, attempt: { id, kind, amountMinor, currency, checkoutId, createdAt, details: { ...details } } };
}

/** Stands in for the engine before an adapter, and holds attempts in memory. It knows nothing of what answers. */
export abstract class StandIn {
  abstract readonly adapter: Adapter;
  abstract readonly io: ProviderIo;
  abstract readonly currency: string;
  abstract readonly returnUrl: string;
  abstract readonly cancelUrl: string;
  abstract readonly webhookUrl: string;

  abstract newId(): string;
  /** The bodies of the webhooks so far about an attempt. */
  abstract bodies(attemptId: string): Buffer[];

  async create(changes: Partial<CheckoutRequest> = {}): Promise<Opened> {
    const request: CheckoutRequest = {
      attemptId: this.newId(),
      kind: "hosted",
      amountMinor: AMOUNT_MINOR,
      currency: this.currency,
      description: "Tea & biscuits, 100% café",
      reference: "1001",
      lines: [],
      customer: { ...BUYER, providerId: null },
      returnUrl: this.returnUrl,
      cancelUrl: this.cancelUrl,
      webhookUrl: this.webhookUrl,
      expiresAt: this.io.now() + HOUR,
      saveCard: false,
      reserve: this.adapter.reservations?.when === "always",
      ...changes,
    };
    const createdAt = this.io.now();
    const checkout = await this.adapter.checkouts.create(request, this.io);
    return openedBy(request, checkout, createdAt);
  }

  refundRequest({ payment }: Paid, amountMinor: number): RefundRequest {
    const { reference: paymentReference, currency, details: paymentDetails = {} } = payment;
    return { operationId: this.newId(), paymentReference, paymentDetails, amountMinor, currency, reason: "Damaged" };
  }

  /** Gives a charge that can be sent many times under one operation id. */
  async prepareCharge(card: StoredCard): Promise<{ attempt: KnownAttempt; send(): Promise<Snapshot | null> }> {
    const cards = present(this.adapter.cards, "cards");
    const money = { amountMinor: PART_MINOR, currency: this.currency };
    const id = this.newId();
    const request: ChargeRequest = {
      ...money,
      operationId: this.newId(),
      attemptId: id,
      checkoutId: null,
      card,
      customer: BUYER,
      description: "Overnight order",
      webhookUrl: this.webhookUrl,
      returnUrl: this.returnUrl,
    };
    const checkoutId = (await cards.prepareCharge?.(request, this.io)) ?? null;
    return {
      attempt: { ...money, id, kind: "card", checkoutId, createdAt: this.io.now(), details: {} },
      send: () => cards.charge({ ...request, checkoutId }, this.io),
    };
  }

  /** Asks as the sweeper does, with only what is stored, and stores what comes back. */
  async lookUp(attempt: KnownAttempt, changes: Partial<Query> = {}): Promise<Snapshot | null> {
    const deliveries = async (): Promise<Buffer[]> => this.bodies(attempt.id);
    const subject = { attemptId: attempt.id, checkoutId: attempt.checkoutId ?? undefined };
    const snapshot = await this.adapter.lookUp(
      { ...subject, attempt, thorough: false, deliveries, ...changes },
      this.io,
    );
    Object.assign(attempt.details, snapshot?.details);
    return snapshot;
  }

  async snapshotOf(attempt: KnownAttempt, thorough = false): Promise<Snapshot> {
    return present(await this.lookUp(attempt, { thorough }), "snapshot");
  }

  /** The attempt's one payment. */
  async payment(attempt: KnownAttempt, thorough = true): Promise<PaymentSnapshot> {
    const { payments } = await this.snapshotOf(attempt, thorough);
    assert.equal(payments.length, 1, "the snapshot must hold exactly one payment");
    return present(payments[0], "payment");
  }

  /** The call must fail with a `ProviderError` of one of these kinds, which gives away no secret. */
  async fails(call: Promise<unknown>, ...kinds: ProviderErrorKind[]): Promise<void> {
    await assert.rejects(call, (error) => {
      assert.ok(error instanceof ProviderError, `expected a ProviderError, got ${error}`);
      assert.ok(kinds.includes(error.kind), `expected ${kinds.join(" or ")}, got ${error.kind}: ${error.message}`);
      this.assertNoSecret(`${error.message} ${JSON.stringify(error)}`);
      return true;
    });
  }

  assertNoSecret(text: string): void {
    assert.ok(!this.adapter.secrets.some((secret) => text.includes(secret)), "a secret was given away");
  }
}
