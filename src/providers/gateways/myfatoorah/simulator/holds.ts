import { DAY } from "../../../../platform/time.ts";
import { type BookedReservation, bookReservation } from "../../../simulator-kit/index.ts";
import { newTry, record } from "./payments.ts";
import { HOLD_DAYS, type Invoice, type State, type Transaction } from "./state.ts";

export function reservationOf(state: State, invoice: Invoice | undefined): BookedReservation | null {
  if (!invoice?.hold) return null;
  const { id: reference, amountMinor, currency, at } = invoice.hold;
  const expiresAt = at + HOLD_DAYS * DAY;
  const end = state.transactions.by("invoice", invoice.id).find(({ status }) => /SUCCESS|CANCELED/.test(status));
  const capturedMinor = end?.status === "SUCCESS" ? end.amountMinor : 0;
  const remainingMinor = !end && state.world.now() < expiresAt ? amountMinor : 0;
  return bookReservation({ reference, amountMinor, currency, capturedMinor, remainingMinor, expiresAt }, !end);
}

/** An invoice takes one capture or, with no sum, one release. Gives null if that much is not held. */
export function endHold(state: State, invoice: Invoice | undefined, captureMinor?: number): Transaction | null {
  const hold = invoice?.hold;
  if (!hold || reservationOf(state, invoice)?.status !== "held") return null;
  const amountMinor = captureMinor ?? hold.amountMinor;
  if (amountMinor > hold.amountMinor) return null;
  const released = captureMinor === undefined;
  const updated = state.invoices.update(hold.invoiceId, { amountMinor, cancelled: released });
  const { id } = state.quirks.updatesMakeTransactions ? newTry(state, updated) : hold;
  return record(state, { ...hold, id, amountMinor, status: released ? "CANCELED" : "SUCCESS" });
}
