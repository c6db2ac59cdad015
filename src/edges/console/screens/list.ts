import type { Show } from "../visit.ts";
import { bankScreen } from "./bank.ts";
import { previewScreen, uploadScreen } from "./bank-import.ts";
import { bankLineScreen } from "./bank-line.ts";
import { caseScreen, casesScreen } from "./cases.ts";
import { customerScreen, customersScreen } from "./customers.ts";
import { eventScreen, eventsScreen } from "./events.ts";
import { membershipScreen, membershipsScreen } from "./memberships.ts";
import { booksDownload, monthEndScreen } from "./month-end.ts";
import { noticesScreen } from "./notices.ts";
import { orderScreen, ordersScreen } from "./orders.ts";
import { overviewScreen } from "./overview.ts";
import { paymentScreen, refundsScreen } from "./payments.ts";
import { payoutScreen, payoutsScreen } from "./payouts.ts";
import { reconciliationsScreen } from "./reconciliations.ts";
import { reportCsv, reportPaymentsScreen, reportScreen } from "./report.ts";
import { searchScreen } from "./search.ts";

/** Every page, by its path under `/console`. */
export const SCREENS: Record<string, Show> = {
  "": overviewScreen,
  "/search": searchScreen,
  "/orders": ordersScreen,
  "/orders/:id": orderScreen,
  "/payments/:id": paymentScreen,
  "/refunds": refundsScreen,
  "/cases": casesScreen,
  "/cases/:id": caseScreen,
  "/events": eventsScreen,
  "/events/:id": eventScreen,
  "/notices": noticesScreen,
  "/customers": customersScreen,
  "/customer": customerScreen,
  "/memberships": membershipsScreen,
  "/memberships/:id": membershipScreen,
  "/report": reportScreen,
  "/report/payments": reportPaymentsScreen,
  "/report/csv/:id": reportCsv,
  "/payouts": payoutsScreen,
  "/payouts/:id": payoutScreen,
  "/bank": bankScreen,
  "/bank/import": uploadScreen,
  "/bank/uploads/:id": previewScreen,
  "/bank/lines/:id": bankLineScreen,
  "/month-end": monthEndScreen,
  "/month-end/export/:id": booksDownload,
  "/reconciliations": reconciliationsScreen,
};
