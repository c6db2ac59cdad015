import { z } from "zod";
import { DAY, isoTime } from "../../../platform/time.ts";
import { failedAs } from "../../adapter-kit/calls.ts";
import { optionalText, text } from "../../adapter-kit/fields.ts";
import { allRows } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import type { PayoutLineSnapshot, PayoutSnapshot } from "../../contract/payouts.ts";
import { ProviderError, readAnswer } from "../../contract/provider-error.ts";
import { fromWire } from "./amounts.ts";
import { type Answer, type Api, dataOf, errorOf, wasRefused } from "./api.ts";
import { depositEvent, id } from "./objects.ts";
import { type LogEntry, logPages } from "./webhook-log.ts";

const depositedInvoice = z.object({
  InvoiceId: id,
  PaymentId: optionalText,
  InvoiceValue: text,
  /** With any fee that the buyer paid on top. */
  DueValue: optionalText,
  DueDeposit: text,
});

/** The log's documentation misspells this event's name and the event's own doesn't, so both are asked for. */
async function depositEvents(api: Api, Start: string): Promise<LogEntry[]> {
  const read = (EventType: string): Promise<LogEntry[]> =>
    allRows(logPages(api, { EventType, Start }, ({ outcome }) => outcome === "refused"));
  const misspelt = await read("BALANCE_TRANSFERED").catch((error: unknown) => {
    if (failedAs(error, "rejected")) return null;
    throw error;
  });
  if (misspelt?.length) return misspelt;
  return read("BALANCE_TRANSFERRED").catch((error: unknown) => {
    if (misspelt && failedAs(error, "rejected")) return [];
    throw error;
  });
}

/** Deposits are found in the log of events. It is read up to now, since one may be logged after its date. */
export async function* listPayouts(api: Api, { from, to }: Window): AsyncGenerator<PayoutSnapshot[]> {
  const entries = (await depositEvents(api, isoTime(from - DAY))).filter(({ EventCode }) => EventCode === "3");
  const payouts = new Map<string, PayoutSnapshot>();
  for (const { Data } of entries) {
    const { Deposit, Supplier } = readAnswer(depositEvent, Data);
    const { Reference: reference, BaseCurrency: currency, DepositDate: createdAt } = Deposit;
    // A marketplace's suppliers are paid at their own banks.
    if (Supplier?.Code || createdAt < from || createdAt >= to) continue;
    payouts.set(reference, {
      reference,
      status: "sent",
      amountMinor: fromWire(Deposit.ValueInBaseCurrency, currency),
      currency,
      createdAt,
      bankReferences: [reference],
      descriptor: "MyFatoorah",
      lines: Deposit.NumberOfTransactions === 0 ? "none" : "payments",
    });
  }
  yield [...payouts.values()];
}

function askForInvoices(api: Api, DepositReference: string): Promise<Answer> {
  return api.call("POST", "/v2/GetDepositedInvoices", { DepositReference });
}

export async function* listLines(
  api: Api,
  { reference, currency }: PayoutSnapshot,
): AsyncGenerator<PayoutLineSnapshot[]> {
  const invoices = dataOf(await askForInvoices(api, reference), z.array(depositedInvoice).nullish());
  // A deposit that MyFatoorah doesn't know yet gets an empty list too.
  if (!invoices?.length)
    throw new ProviderError("unavailable", `MyFatoorah lists no invoices for deposit ${reference}`);
  yield invoices.map(({ InvoiceId, PaymentId, InvoiceValue, DueValue, DueDeposit }) => {
    const amountMinor = fromWire(DueValue ?? InvoiceValue, currency);
    // `TotalServiceCharge` may leave out the tax, so the fee is whatever was not deposited.
    const feeMinor = amountMinor - fromWire(DueDeposit, currency);
    return { kind: "payment", amountMinor, feeMinor, paymentReference: PaymentId, checkoutId: InvoiceId };
  });
}

/** Asks about a deposit that doesn't exist. Only a key that may ask is told so. */
export async function probeDeposits(api: Api): Promise<void> {
  const answer = await askForInvoices(api, "0");
  if (answer.outcome !== "worked" && !wasRefused(answer)) throw errorOf(answer);
}
