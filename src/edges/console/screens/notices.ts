import { offerNow } from "../actions/action.ts";
import { when } from "../format.ts";
import { code, link, listing, orderLink, small, status, statusTabs, userText } from "../parts.ts";
import { filtersOf, type Show } from "../visit.ts";

export const noticesScreen: Show = async (visit) => ({
  title: "Notices",
  lead: visit.query.orderId
    ? ["Only the notices of order ", code(visit.query.orderId), ". ", link(visit, "/notices", "Show all")]
    : "What we have told the shop and the buyer. One that keeps failing is parked until you resend it.",
  content: listing(visit, await visit.library.notices.list(filtersOf(visit, "status", "orderId")), {
    noun: "notices",
    whenNone: "A notice goes out when an order is paid, confirmed, cancelled or refunded.",
    filters: statusTabs(visit, ["pending", "parked", "withheld", "delivered"]),
    columns: [
      ["Notice", ({ type, lastError, deliveredAt }) => [type, !deliveredAt && small(userText(lastError))]],
      ["Status", (notice) => status(notice.status)],
      ["To", ({ destination }) => destination],
      ["Order", ({ orderId }) => orderLink(visit, orderId)],
      ["Created", ({ createdAt }) => when(visit, createdAt)],
      [
        "",
        ({ id, status: state, lastError }) =>
          (state === "parked" || (state === "pending" && lastError !== null)) &&
          offerNow(visit, "resend", id, "Resend"),
        "end",
      ],
    ],
  }),
});
