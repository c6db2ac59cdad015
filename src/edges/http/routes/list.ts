import { z } from "zod";
import { casesQuery } from "../../../backoffice/cases/list.ts";
import { remedyInput } from "../../../backoffice/cases/resolve.ts";
import { importInput } from "../../../backoffice/imports/import.ts";
import { erasureInput } from "../../../backoffice/privacy/erase.ts";
import { reconcileInput } from "../../../backoffice/reconciliation/reconcile.ts";
import { reconciliationsQuery } from "../../../backoffice/reconciliation/reconciliations.ts";
import { customersQuery } from "../../../backoffice/search/customers.ts";
import { refundsQuery } from "../../../backoffice/search/refunds.ts";
import { searchQuery } from "../../../backoffice/search/search.ts";
import { cardSetupInput } from "../../../billing/customers/customers.ts";
import { actionsQuery } from "../../../core/records/actions.ts";
import { attemptInput } from "../../../flows/attempts/start.ts";
import { noticesQuery } from "../../../flows/notices/list.ts";
import { orderInput } from "../../../flows/orders/create.ts";
import { cancelInput, captureInput, confirmInput } from "../../../flows/orders/decisions.ts";
import { ordersQuery } from "../../../flows/orders/read.ts";
import { paymentInput, reversalInput } from "../../../flows/payments/attested.ts";
import { refundInput } from "../../../flows/payments/refunds.ts";
import { eventsQuery } from "../../../inbox/events.ts";
import { amountMinor } from "../../../platform/input.ts";
import { HOUR } from "../../../platform/time.ts";
import { MEMBERSHIP_ROUTES } from "./memberships.ts";
import { PURCHASE_ROUTES } from "./purchases.ts";
import { REPORT_ROUTES } from "./reports.ts";
import { guarded, NOTHING, type Route, route } from "./route.ts";

// JSON drops an undefined field, so a caller's slip would otherwise refund everything.
const refundOfNamedSum = refundInput.extend({ amountMinor: amountMinor(1) });
const replayInput = z.strictObject({ notices: z.boolean().optional() });
const sweepInput = replayInput.extend({ all: z.boolean().optional() });
const runOnceInput = z.strictObject({ budgetMs: z.int().min(1).max(HOUR).optional() });
const resumeInput = z.strictObject({ force: z.boolean().optional() });

// biome-ignore format: a table, with each route's address and call kept on two lines
export const ROUTES: Route[] = [
  route("createOrder", "POST /v1/orders", "sell", "Create an order",
    [orderInput, "Order"], ({ orders }, { input }) => orders.create(input)),
  route("listOrders", "GET /v1/orders", "read", "List or find orders",
    [ordersQuery, "OrderPage"], ({ orders }, { input }) => orders.list(input)),
  route("getOrder", "GET /v1/orders/:id", "read", "Read an order",
    [NOTHING, "Order"], ({ orders }, { id }) => orders.get(id)),
  route("getTimeline", "GET /v1/orders/:id/timeline", "read", "Read all that happened to an order",
    [NOTHING, "Timeline"], ({ orders }, { id }) => listed(orders.timeline(id))),
  route("refreshOrder", "POST /v1/orders/:id/refresh", "sell", "Ask the provider about an order now",
    [NOTHING, "Order"], ({ orders }, { id, person }) => orders.refresh(id, { actor: person })),
  guarded(route("cancelOrder", "POST /v1/orders/:id/cancel", "sell", "Cancel an unpaid order",
    [cancelInput, "Order"], ({ orders }, { id, input, by }) => orders.cancel(id, input, by))),
  guarded(route("confirmOrder", "POST /v1/orders/:id/confirm", "sell", "Confirm an order, covered or on terms",
    [confirmInput, "Order"], ({ orders }, { id, input, by }) => orders.confirm(id, input, by))),
  guarded(route("captureOrder", "POST /v1/orders/:id/captures", "sell", "Bill an invoice from a reservation",
    [captureInput, "Capture"], ({ orders }, { id, input, by }) => orders.capture(id, input, by))),
  guarded(route("releaseOrder", "POST /v1/orders/:id/release", "sell", "Release what is still reserved",
    [NOTHING, "Order"], ({ orders }, { id, by }) => orders.release(id, by))),
  guarded(route("createAttempt", "POST /v1/orders/:id/attempts", "sell", "Start a checkout, or charge a saved card",
    [attemptInput, "StartedAttempt"], ({ attempts }, { id, input, by }) => attempts.create(id, input, by))),

  guarded(route("recordPayment", "POST /v1/orders/:id/payments", "manage", "Record bank or cash money, or spend a balance",
    [paymentInput, "Payment"], ({ payments }, { id, input, by }) => payments.record(id, input, by))),
  route("getPayment", "GET /v1/payments/:id", "read", "Read a payment",
    [NOTHING, "Payment"], ({ payments }, { id }) => payments.get(id)),
  guarded(route("reversePayment", "POST /v1/payments/:id/reverse", "manage", "Reverse a payment recorded by mistake",
    [reversalInput, "Payment"], ({ payments }, { id, input, by }) => payments.reverse(id, input, by))),
  guarded(route("createRefund", "POST /v1/refunds", "refund", "Refund a payment, in full or in part",
    [refundOfNamedSum, "Refund"], ({ refunds }, { input, by }) => refunds.create(input, by))),
  route("listRefunds", "GET /v1/refunds", "read", "List refunds",
    [refundsQuery, "RefundPage"], ({ refunds }, { input }) => refunds.list(input)),
  route("getRefund", "GET /v1/refunds/:id", "read", "Read a refund",
    [NOTHING, "Refund"], ({ refunds }, { id }) => refunds.get(id)),

  route("listCustomers", "GET /v1/customers", "read", "List customers",
    [customersQuery, "CustomerPage"], ({ customers }, { input }) => customers.list(input)),
  route("getCustomer", "GET /v1/customers/:id", "read", "Read a customer's cards, balances and entitlements",
    [NOTHING, "Customer"], ({ customers }, { id }) => customers.get(id)),
  route("saveCard", "POST /v1/customers/:id/cards", "sell", "Save a card without a payment",
    [cardSetupInput, "StartedAttempt"], ({ customers }, { id, input }) => customers.saveCard(id, input)),
  route("removeCard", "DELETE /v1/customers/:id/cards/:cardId", "sell", "Remove a saved card",
    [NOTHING, "Customer"], ({ customers }, { id, subId, by }) => customers.removeCard(id, subId, by).then(() => customers.get(id))),
  route("eraseCustomer", "POST /v1/erasures", "manage", "Erase a customer's personal data, by id or email",
    [erasureInput, "Erasure"], ({ customers }, { input, by }) => customers.erase(input, by)),
  ...MEMBERSHIP_ROUTES,
  ...PURCHASE_ROUTES,

  route("listEvents", "GET /v1/events", "read", "List the gateway log",
    [eventsQuery, "EventPage"], ({ events }, { input }) => events.list(input)),
  route("replayFailedEvents", "POST /v1/events/replay", "work", "Replay every failed event",
    [replayInput, "Replayed"], ({ events }, { input, by }) => events.replayFailed(input, by)),
  route("getEvent", "GET /v1/events/:id", "manage", "Read an event, with its body",
    [NOTHING, "EventWithBody"], ({ events }, { id }) => events.get(id)),
  route("replayEvent", "POST /v1/events/:id/replay", "work", "Replay an event",
    [NOTHING, "Event"], ({ events }, { id, by }) => events.replay(id, by)),
  route("listNotices", "GET /v1/notices", "read", "List notices",
    [noticesQuery, "NoticePage"], ({ notices }, { input }) => notices.list(input)),
  route("resendNotice", "POST /v1/notices/:id/resend", "work", "Send a parked or failing notice now",
    [NOTHING, "Notice"], ({ notices }, { id, by }) => notices.resend(id, by)),
  route("listCases", "GET /v1/cases", "read", "List cases",
    [casesQuery, "CasePage"], ({ cases }, { input }) => cases.list(input)),
  route("getCase", "GET /v1/cases/:id", "read", "Read a case",
    [NOTHING, "Case"], ({ cases }, { id }) => cases.get(id)),
  guarded(route("resolveCase", "POST /v1/cases/:id/resolve", "manage", "Apply one of a case's remedies",
    [remedyInput, "Case"], ({ cases }, { id, input, by }) => cases.resolve(id, input, by))),

  route("search", "GET /v1/search", "read", "Find what an id, key, reference or email names",
    [searchQuery, "Found"], ({ search }, { input }) => search(input)),
  route("listActions", "GET /v1/actions", "read", "List who replayed, resent or changed what",
    [actionsQuery, "ActionPage"], ({ actions }, { input }) => actions.list(input)),
  ...REPORT_ROUTES,
  route("listAccounts", "GET /v1/accounts", "read", "List accounts and their health",
    [NOTHING, "Accounts"], ({ accounts }) => listed(accounts.list())),
  route("listReconciliations", "GET /v1/reconciliations", "read", "List reconciliation runs",
    [reconciliationsQuery, "ReconciliationPage"], ({ reconciliations }, { input }) => reconciliations.list(input)),
  route("reconcile", "POST /v1/reconciliations", "work", "Reconcile now",
    [reconcileInput, "Reconciliations"], ({ reconcile }, { input, by }) => listed(reconcile(input, by))),
  route("importPayments", "POST /v1/imports", "manage", "Import the payments that another system took",
    [importInput, "Import"], ({ importPayments }, { input, by }) => importPayments(input, by)),
  route("audit", "GET /v1/audit", "read", "Check every invariant of the stored data",
    [NOTHING, "Audit"], ({ audit }) => audit()),
  route("sweep", "POST /v1/sweep", "work", "Do the look-ups that are due",
    [sweepInput, "Worked"], ({ sweep }, { input }) => sweep(input)),
  route("runOnce", "POST /v1/run-once", "work", "Do all work that is due, for a cron host",
    [runOnceInput, "Worked"], ({ runOnce }, { input }) => runOnce(input)),
  route("getPause", "GET /v1/pause", "read", "Tell whether outgoing work is paused",
    [NOTHING, "Pause"], async ({ isPaused }) => ({ paused: await isPaused() })),
  route("pause", "POST /v1/pause", "manage", "Stop money calls and notices from leaving",
    [NOTHING, "Pause"], ({ pause }) => pause().then(() => ({ paused: true }))),
  route("resume", "POST /v1/resume", "manage", "Let them leave again",
    [resumeInput, "Pause"], ({ resume }, { input }) => resume(input).then(() => ({ paused: false }))),
];

async function listed<Item>(items: Promise<Item[]>): Promise<{ data: Item[] }> {
  return { data: await items };
}
