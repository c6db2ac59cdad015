import { type Evidence, type Finding, total } from "../judge/evidence.ts";
import type { Purchase } from "../judge/journal.ts";
import type { Flow } from "./flow.ts";
import type { Story } from "./story.ts";

async function invoice(story: Story, purchase: Purchase, amountMinor: number, final: boolean): Promise<void> {
  const key = `invoice-${purchase.invoicesMinor.size + 1}`;
  purchase.invoicesMinor.set(key, amountMinor);
  await story.call(purchase, `capture ${amountMinor} as ${key}${final ? "" : ", with more to come"}`, ({ orders }) =>
    orders.capture(purchase.id, { key, amountMinor, final }),
  );
}

/** Money is reserved at checkout. The shop bills all of it, or parts, or lets it go, or forgets it. */
export const reservations: Flow = {
  name: "reservations",
  weight: 3,
  fits: ({ can }) => can.reservations !== undefined,
  async play(story) {
    const { dice, account } = story;
    const tab = await story.buy({}, { reserve: true });
    if (!tab || !(await story.until(tab.purchase, ({ reservedMinor }) => reservedMinor))) return;
    const { purchase, attemptId } = tab;
    const part = story.partOf(purchase.amountMinor);
    const release = (): Promise<unknown> =>
      story.call(purchase, "release", ({ orders }) => orders.release(purchase.id));
    const ending = dice.pick([
      "all",
      "all",
      "all",
      "all",
      "short",
      "parts",
      "cancel",
      "release",
      "dashboard",
      "forgotten",
    ]);
    if (ending === "all") await invoice(story, purchase, purchase.amountMinor, true);
    else if (ending === "short") await invoice(story, purchase, part, true);
    else if (ending === "cancel") await story.cancel(purchase);
    else if (ending === "release") await release();
    else if (ending === "parts") {
      await invoice(story, purchase, part, !account.can.reservations?.severalCaptures);
      await story.wait(0, 3);
      await (dice.chance(0.7)
        ? invoice(story, purchase, Math.min(part, purchase.amountMinor - part), true)
        : release());
    } else if (ending === "dashboard") {
      purchase.invoicesMinor.set("dashboard", part);
      story.note(purchase, `staff capture ${part} in the dashboard: ${account.simulator.capture(attemptId, part)}`);
      account.simulator.release(attemptId);
    }
    if (purchase.invoicesMinor.size === 0 || dice.chance(0.85)) return;
    const payment = (await story.until(purchase, ({ payments }) => payments.length))?.payments.at(-1);
    if (payment) await story.refund(purchase, payment.id, story.partOf(payment.amountMinor));
  },
  *judge({ orders, journal }: Evidence): Iterable<Finding> {
    for (const { key, sale, reservations: held, row, cases, attempts, wasShown } of orders) {
      // A provider may forget a checkout during days of downtime, and have no other way to find what it reserved.
      if (attempts.filter(({ reserved }) => reserved).length < held.length) {
        // Nor can it be found where the backup was taken before the checkout had its id.
        const forgotten = journal.restored && attempts.some(({ checkout_id }) => checkout_id === null);
        if (!forgotten && !wasShown("provider_oddity"))
          yield { rule: "reservation lost", key, text: "We never saw it, and have no case." };
        continue;
      }
      const capturedMinor = total(held, (reservation) => reservation.capturedMinor);
      const billedMinor = total([...sale.invoicesMinor.values()], (amountMinor) => amountMinor);
      if (capturedMinor > billedMinor) {
        yield { rule: "captured twice", key, text: `${capturedMinor} was captured, and ${billedMinor} billed.` };
      }
      const reservedMinor = total(held, ({ remainingMinor }) => remainingMinor);
      if (reservedMinor !== row.reserved_minor) {
        yield {
          rule: "sums differ",
          key,
          text: `We show ${row.reserved_minor} reserved, and the provider ${reservedMinor}.`,
        };
      }
      // One that lapsed while the faults lasted may have been out of reach. A case closes by itself at the lapse.
      // An order doesn't expire while its money is reserved, so its cancelling may come only after the lapse.
      const releasableAt = Math.max(journal.settledAt, row.cancelled_at ?? 0);
      const forgotten = held.some(({ status, expiresAt }) => status !== "ended" && expiresAt > releasableAt);
      if (row.status === "cancelled" && forgotten && !cases.some(({ kind }) => kind === "operation_refused")) {
        yield {
          rule: "work left hanging",
          key,
          text: "The order is cancelled, but its reservation was never released.",
        };
      }
    }
  },
};
