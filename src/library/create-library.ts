import { listAccounts } from "../accounts/health.ts";
import { promptLookUp } from "../attempts/prompt.ts";
import { startAttempt } from "../attempts/start.ts";
import { audit } from "../audit/audit.ts";
import type { Order } from "../books/views.ts";
import { getCase, listCases } from "../cases/list.ts";
import { resolveCase } from "../cases/resolve.ts";
import { removeCard } from "../customers/cards.ts";
import { getCustomer, startCardSetup } from "../customers/customers.ts";
import type { Engine } from "../engine/engine.ts";
import { getEvent, listEvents, replayEvent } from "../gateway-log/events.ts";
import { importPayments } from "../imports/import.ts";
import {
  cancelMembership,
  changeCard,
  changePrice,
  pauseMembership,
  resumeMembership,
} from "../memberships/commands.ts";
import { createMembership } from "../memberships/create.ts";
import { getMembership, listMemberships } from "../memberships/read.ts";
import { listNotices, resendNotice } from "../notices/list.ts";
import type { Acting } from "../operations/command.ts";
import { keepAction, listActions } from "../operators/actions.ts";
import { createOrder } from "../orders/create.ts";
import { cancelOrder, captureOrder, confirmOrder, releaseOrder } from "../orders/decisions.ts";
import { getOrder, listOrders } from "../orders/read.ts";
import { orderTimeline } from "../orders/timeline.ts";
import { recordPayment, reversePayment } from "../payments/attested.ts";
import { getPayment } from "../payments/read.ts";
import { createRefund, getRefund } from "../payments/refunds.ts";
import { eraseCustomer } from "../privacy/erase.ts";
import { assignPurchase, checkPurchase } from "../purchases/commands.ts";
import { getPurchase, listPurchases } from "../purchases/read.ts";
import { accountToken } from "../purchases/tokens.ts";
import { isPaused, pause, resume } from "../recovery/pause.ts";
import { reconcile } from "../recovery/reconcile.ts";
import { listReconciliations } from "../recovery/reconciliations.ts";
import { journalCsv, reportCsv, rowPaymentsCsv } from "../reports/exports.ts";
import { rowPayments } from "../reports/lines.ts";
import { paymentsReport } from "../reports/report.ts";
import { listCustomers } from "../search/customers.ts";
import { listRefunds } from "../search/refunds.ts";
import { search } from "../search/search.ts";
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
