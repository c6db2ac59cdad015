import { type Money, sumOf } from "../../platform/money/amounts.ts";
import { DAY } from "../../platform/time.ts";
import type { World } from "./definition.ts";
import type { BalanceAdjustment, BookedLine, BookedPayment, BookedPayout, PayOutOptions } from "./simulator.ts";
import type { Table } from "./table.ts";

/** All that is particular to one provider's payouts. Its routes read `world.payouts`. */
export interface PayoutPolicy {
  /** A new payout's id. */
  reference(payout: { feeMinor: number; parts: number }): string;
  /** What the bank statement shows for one credit. The default is the payout's id. */
  bankReference?(reference: string): string;
  /**
   * What each payment, refund and dispute has done to the balance so far. A payout takes whatever has changed under
   * each `id` since the last one. The default is `movementsOf(books())`.
   */
  movements?(): BookedLine[];
  /** True where a failed payout's sum comes back as one `carried` line. Otherwise its lines are paid out again. */
  failedKeepsLines?: boolean;
  /** True where a negative balance is debited from the bank. Otherwise it waits for more sales. */
  debitsBank?: boolean;
  /** Called when a payout is made, and when it fails. */
  changed?(payout: BookedPayout): void;
  /** Called for each line of `adjustBalance`. */
  adjusted?(line: BookedLine): void;
}

const TRANSIT_MS = 2 * DAY;

/** `feeOf` gives the part of a payment's fees that belongs to one of its refunds or disputes. */
export function movementsOf(
  payments: BookedPayment[],
  feeOf: (kind: "refund" | "dispute", reference: string) => number = () => 0,
): BookedLine[] {
  return payments.flatMap(({ reference: paymentReference, currency, paidAt: at, ...payment }) => {
    const line = (kind: BookedLine["kind"], reference: string, amountMinor: number, feeMinor: number): BookedLine => {
      return { id: `${kind}:${reference}`, kind, reference, paymentReference, amountMinor, feeMinor, currency, at };
    };
    const parts = [
      ...payment.refunds.map(({ reference, status, amountMinor }) =>
        line("refund", reference, status === "succeeded" ? -amountMinor : 0, feeOf("refund", reference)),
      ),
      ...payment.disputes.map(({ reference, withdrawnMinor }) =>
        line("dispute", reference, -withdrawnMinor, feeOf("dispute", reference)),
      ),
    ];
    const feeMinor = (payment.feeMinor ?? 0) - sumOf(parts, (part) => part.feeMinor);
    return [line("payment", paymentReference, payment.amountMinor, feeMinor), ...parts];
  });
}

export function netOf(lines: BookedLine[]): number {
  return sumOf(lines, ({ amountMinor, feeMinor }) => amountMinor - feeMinor);
}

/** A merchant's balance at a provider, and its payouts. */
export class Balance {
  readonly payouts: Table<BookedPayout>;
  /** Set once the simulator's definition is known, where the provider has payouts. */
  policy: (PayoutPolicy & Required<Pick<PayoutPolicy, "movements">>) | undefined;
  readonly #world: World;
  readonly #adjustments: BookedLine[] = [];
  /** What payouts have taken under each line's id. */
  readonly #paid = new Map<string, { amountMinor: number; feeMinor: number }>();

  constructor(world: World) {
    this.#world = world;
    this.payouts = world.table();
  }

  /** The lines that the next payout would have. */
  unpaid(): BookedLine[] {
    return [...(this.policy?.movements() ?? []), ...this.#adjustments].flatMap((line) => {
      const paid = this.#paid.get(line.id);
      const amountMinor = line.amountMinor - (paid?.amountMinor ?? 0);
      const feeMinor = line.feeMinor - (paid?.feeMinor ?? 0);
      return amountMinor === 0 && feeMinor === 0 ? [] : { ...line, amountMinor, feeMinor };
    });
  }

  sums(): Money[] {
    const byCurrency = Map.groupBy(this.unpaid(), (line) => line.currency);
    return [...byCurrency].map(([currency, lines]) => ({ currency, amountMinor: netOf(lines) }));
  }

  adjust({ kind, amountMinor, currency }: Required<BalanceAdjustment>): void {
    const line = this.#add(kind, `${kind}_${this.#adjustments.length + 1}`, { amountMinor, currency });
    this.policy?.adjusted?.(line);
  }

  payOut({ currency, shortMinor = 0, feeMinor = 0, parts = 1 }: PayOutOptions & { currency: string }): string | null {
    const { policy } = this;
    const lines = this.unpaid().filter((line) => line.currency === currency);
    const amountMinor = netOf(lines) - feeMinor - shortMinor;
    if (!policy || amountMinor === 0 || (amountMinor < 0 && !policy.debitsBank)) return null;
    this.#take(lines, 1);
    const id = policy.reference({ feeMinor, parts });
    const share = Math.trunc(amountMinor / parts);
    const credits = Array.from({ length: parts }, (_, index) => ({
      bankReference: policy.bankReference?.(id) ?? id,
      amountMinor: index === 0 ? amountMinor - share * (parts - 1) : share,
    }));
    const createdAt = this.#world.now();
    const times = { createdAt, arrivesAt: createdAt + TRANSIT_MS, failedAt: null };
    const sums = { amountMinor, currency, feeMinor, shortMinor };
    const payout = this.payouts.put({ id, status: "paid", ...sums, ...times, credits, lines });
    policy.changed?.(payout);
    return id;
  }

  fail(id: string): void {
    if (this.payouts.require(id).status === "failed") return;
    const payout = this.payouts.update(id, { status: "failed", failedAt: this.#world.now() });
    if (this.policy?.failedKeepsLines) this.#add("carried", id, payout);
    else this.#take(payout.lines, -1);
    this.policy?.changed?.(payout);
  }

  #add(kind: BookedLine["kind"], reference: string, { amountMinor, currency }: Money): BookedLine {
    const sums = { amountMinor, feeMinor: 0, currency };
    const line = {
      id: `${kind}:${reference}`,
      kind,
      reference,
      paymentReference: null,
      ...sums,
      at: this.#world.now(),
    };
    this.#adjustments.push(line);
    return line;
  }

  #take(lines: BookedLine[], sign: 1 | -1): void {
    for (const { id, amountMinor, feeMinor } of lines) {
      const paid = this.#paid.get(id) ?? { amountMinor: 0, feeMinor: 0 };
      this.#paid.set(id, {
        amountMinor: paid.amountMinor + sign * amountMinor,
        feeMinor: paid.feeMinor + sign * feeMinor,
      });
    }
  }
}
