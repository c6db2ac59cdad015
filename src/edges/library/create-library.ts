import { listAccounts } from "../../backoffice/accounts/health.ts";
import { audit } from "../../backoffice/audit/audit.ts";
import { getCase, listCases } from "../../backoffice/cases/list.ts";
import { resolveCase } from "../../backoffice/cases/resolve.ts";
import { importPayments } from "../../backoffice/imports/import.ts";
import { eraseCustomer } from "../../backoffice/privacy/erase.ts";
import { reconcile } from "../../backoffice/reconciliation/reconcile.ts";
import { listReconciliations } from "../../backoffice/reconciliation/reconciliations.ts";
import { journalCsv, reportCsv, rowPaymentsCsv } from "../../backoffice/reports/exports.ts";
import { rowPayments } from "../../backoffice/reports/lines.ts";
import { paymentsReport } from "../../backoffice/reports/report.ts";
import { isPaused, pause, resume } from "../../backoffice/restore/pause.ts";
import { listCustomers } from "../../backoffice/search/customers.ts";
import { listRefunds } from "../../backoffice/search/refunds.ts";
import { search } from "../../backoffice/search/search.ts";
import { orderTimeline } from "../../backoffice/search/timeline.ts";
import { getCustomer, startCardSetup } from "../../billing/customers/customers.ts";
import {
  cancelMembership,
  changeCard,
  changePrice,
  pauseMembership,
  resumeMembership,
} from "../../billing/memberships/commands.ts";
import { createMembership } from "../../billing/memberships/create.ts";
import { getMembership, listMemberships } from "../../billing/memberships/read.ts";
import { assignPurchase, checkPurchase } from "../../billing/purchases/commands.ts";
import { getPurchase, listPurchases } from "../../billing/purchases/read.ts";
import { accountToken } from "../../billing/purchases/tokens.ts";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { keepAction, listActions } from "../../core/records/actions.ts";
import type { Order } from "../../core/shapes/orders.ts";
import { promptLookUp } from "../../flows/attempts/prompt.ts";
import { startAttempt } from "../../flows/attempts/start.ts";
import { removeCard } from "../../flows/cards/cards.ts";
import { listNotices, resendNotice } from "../../flows/notices/list.ts";
import { createOrder } from "../../flows/orders/create.ts";
import { cancelOrder, captureOrder, confirmOrder, releaseOrder } from "../../flows/orders/decisions.ts";
import { getOrder, listOrders } from "../../flows/orders/read.ts";
import { recordPayment, reversePayment } from "../../flows/payments/attested.ts";
import { getPayment } from "../../flows/payments/read.ts";
import { createRefund, getRefund } from "../../flows/payments/refunds.ts";
import { getEvent, listEvents, replayEvent } from "../../inbox/events.ts";
import type { Library } from "./library.ts";
import { replayFailed, runOnce, sweep } from "./run-due.ts";
import { workersOf } from "./workers.ts";

export function createLibrary(ready: () => Promise<Engine>): Library {
  const call =
    <Args extends unknown[], Result>(action: (engine: Engine, ...args: Args) => Promise<Result> | Result) =>
    async (...args: Args): Promise<Result> => {
      const engine = await ready();
      await engine.links.keepFresh();
      return action(engine, ...args);
    };

  return {
    orders: {
      create: call(createOrder),
      get: call(getOrder),
      list: call(listOrders),
      refresh: call(refreshOrder),
      cancel: call(cancelOrder),
      confirm: call(confirmOrder),
      capture: call(captureOrder),
      release: call(releaseOrder),
      timeline: call(orderTimeline),
    },
    attempts: { create: call(startAttempt) },
    payments: { get: call(getPayment), record: call(recordPayment), reverse: call(reversePayment) },
    refunds: { create: call(createRefund), get: call(getRefund), list: call(listRefunds) },
    customers: {
      get: call(getCustomer),
      list: call(listCustomers),
      saveCard: call(startCardSetup),
      removeCard: call(removeCard),
      erase: call(eraseCustomer),
    },
    memberships: {
      create: call(createMembership),
      get: call(getMembership),
      list: call(listMemberships),
      cancel: call(cancelMembership),
      pause: call(pauseMembership),
      resume: call(resumeMembership),
      changeCard: call(changeCard),
      changePrice: call(changePrice),
    },
    purchases: {
      check: call(checkPurchase),
      get: call(getPurchase),
      list: call(listPurchases),
      assign: call(assignPurchase),
      accountToken: call(accountToken),
    },
    events: {
      list: call(listEvents),
      get: call(getEvent),
      replay: call(replayEvent),
      replayFailed: call(replayFailed),
    },
    notices: { list: call(listNotices), resend: call(resendNotice) },
    cases: { list: call(listCases), get: call(getCase), resolve: call(resolveCase) },
    search: call(search),
    actions: { list: call(listActions) },
    reports: {
      payments: call(paymentsReport),
      rowPayments: call(rowPayments),
      paymentsCsv: call(reportCsv),
      rowPaymentsCsv: call(rowPaymentsCsv),
      journalCsv: call(journalCsv),
    },
    accounts: { list: call(listAccounts) },
    reconciliations: { list: call(listReconciliations) },
    reconcile: call(reconcile),
    importPayments: call(importPayments),
    audit: call(audit),
    sweep: call(sweep),
    runOnce: call(runOnce),
    workers: call(workersOf),
    pause: call(pause),
    resume: call(resume),
    isPaused: call(isPaused),
  };
}

async function refreshOrder(engine: Engine, id: string, by?: Acting): Promise<Order> {
  const { id: orderId } = await getOrder(engine, id);
  await keepAction(engine, by, "asked for a look-up at the provider", { subjectId: orderId, orderId });
  await promptLookUp(engine, orderId);
  return getOrder(engine, id);
}
