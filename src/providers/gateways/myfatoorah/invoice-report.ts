import { z } from "zod";
import { isoTime } from "../../../platform/time.ts";
import type { Window } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import { type Api, dataOf } from "./api.ts";
import { count, type WholeInvoice, wholeInvoice } from "./objects.ts";

/** We have seen the report's filters and paging documented. Its path and fields are inferred from the rest of API v3. */
const PATH = "/v3/reports/invoices";

const page = z.object({ Items: z.array(wholeInvoice).nullable(), Pagination: z.object({ PagesCount: count }) });

/**
 * Pages of the invoices that had a successful transaction in the window, each with all its transactions. There are
 * none if this key is not given the report in a form that we can read. An outage is thrown.
 */
export async function* paidInvoices(api: Api, { from, to }: Window): AsyncGenerator<WholeInvoice[]> {
  // The newest come first, so an end in the future would move invoices between pages.
  const filter = { status: "SUCCESS", fromDate: isoTime(from), toDate: isoTime(Math.min(to, api.io.now())) };
  for (let number = 1; ; number++) {
    const answer = await api.call("GET", `${PATH}?${new URLSearchParams({ ...filter, page: String(number) })}`);
    const isOutage = answer.httpStatus >= 500 || answer.httpStatus === 429;
    if (number === 1 && !isOutage && !(answer.outcome === "worked" && page.safeParse(answer.data).success)) return;
    const { Items, Pagination } = dataOf(answer, page);
    yield Items ?? [];
    if (number >= Pagination.PagesCount) return;
  }
}

/** Throws a `credentials` error where reconciliation has to do without the report. */
export async function probeReport(api: Api, window: Window): Promise<void> {
  if ((await paidInvoices(api, window).next()).done)
    throw new ProviderError("credentials", "MyFatoorah gives this key no invoices report that paidonce can read.");
}
