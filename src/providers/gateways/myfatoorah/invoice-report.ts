import { isoTime } from "../../../platform/time.ts";
import type { Window } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import { type Answer, type Api, pageOf, pages } from "./api.ts";
import { type FullInvoice, fullInvoice } from "./objects.ts";

/** We have seen the report's filters and paging documented. Its path and fields are inferred from the rest of API v3. */
const PATH = "/v3/reports/invoices";

const page = pageOf(fullInvoice);

function isWithheld({ httpStatus, outcome, data }: Answer): boolean {
  const isOutage = httpStatus >= 500 || httpStatus === 429;
  return !isOutage && !(outcome === "worked" && page.safeParse(data).success);
}

/**
 * Pages of the invoices that had a successful transaction in the window, each with all its transactions. There are
 * none if this key is not given the report in a form that we can read. An outage is thrown.
 */
export function paidInvoices(api: Api, { from, to }: Window): AsyncGenerator<FullInvoice[]> {
  // The newest come first, so an end in the future would move invoices between pages.
  const filter = { status: "SUCCESS", fromDate: isoTime(from), toDate: isoTime(Math.min(to, api.io.now())) };
  const path = (number: number): string => `${PATH}?${new URLSearchParams({ ...filter, page: String(number) })}`;
  return pages(page, (number) => api.call("GET", path(number)), isWithheld);
}

/** Throws a `credentials` error where reconciliation has to do without the report. */
export async function probeReport(api: Api, window: Window): Promise<void> {
  if ((await paidInvoices(api, window).next()).done)
    throw new ProviderError("credentials", "MyFatoorah gives this key no invoices report that paidonce can read.");
}
