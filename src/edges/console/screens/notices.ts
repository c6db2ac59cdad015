import type { Notice } from "../../../core/shapes/support.ts";
import { offerNow } from "../actions/action.ts";
import { DATE_FIELDS, dateFilters, filterForm } from "../filters.ts";
import { when } from "../format.ts";
import { code, link, listing, ownerCell, small, status, statusTabs, userText } from "../parts.ts";
import { filtersOf, type Show } from "../visit.ts";

const isStuck = ({ status: state, lastError }: Notice): boolean =>
  state === "parked" || (state === "pending" && lastError !== null);

export const noticesScreen: Show = async (visit) => {
  const { cursor: _, done: __, ...query } = visit.query;
  const filters = filtersOf<{ status: never; orderId: never; destination: never }>(
    visit,
    "status",
    "orderId",
    "destination",
  );
  const page = await visit.library.notices.list({ ...filters, ...dateFilters(visit) });
  return {
    title: "Notices",
    lead: query.orderId
      ? ["Only the notices of order ", code(query.orderId), ". ", link(visit, "/notices", "Show all")]
      : "What we have told the shop and the buyer. One that fails while others get through is parked until you resend it.",
    buttons: page.data.some(isStuck) && offerNow(visit, "resend-all", "", "Resend all parked and failing", { query }),
    content: listing(visit, page, {
      noun: "notices",
      whenNone: "A notice goes out when an order is paid, confirmed, cancelled or refunded.",
      filters: statusTabs(visit, ["pending", "parked", "withheld", "delivered"]),
      form: filterForm(visit, DATE_FIELDS),
      columns: [
        ["Notice", ({ type, lastError, deliveredAt }) => [type, !deliveredAt && small(userText(lastError))]],
        ["Status", (notice) => status(notice.status)],
        ["To", ({ destination }) => destination],
        ["Order", ({ owner }) => ownerCell(visit, owner)],
        ["Created", ({ createdAt }) => when(visit, createdAt)],
        ["", (notice) => isStuck(notice) && offerNow(visit, "resend", notice.id, "Resend"), "end"],
      ],
    }),
  };
};
