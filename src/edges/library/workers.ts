import { dutyWorker } from "../../backoffice/accounts/duties.ts";
import { erasingWorker } from "../../backoffice/privacy/again.ts";
import { pruningWorker } from "../../backoffice/privacy/payloads.ts";
import { latePayloadWorker } from "../../backoffice/privacy/strays.ts";
import { accessWorker } from "../../billing/entitlements/access.ts";
import { invoiceWorker } from "../../billing/invoices/issue.ts";
import { documentsOf } from "../../billing/invoices/read.ts";
import { billFacts, memberLetter } from "../../billing/memberships/letters.ts";
import { membershipWorker } from "../../billing/memberships/work.ts";
import { purchaseWorker } from "../../billing/purchases/work.ts";
import { cachedPer, type Engine } from "../../core/engine/engine.ts";
import type { QueueWorker } from "../../core/engine/worker.ts";
import { sealingWorker } from "../../core/totals/seal.ts";
import { attemptWorker, paymentWorker } from "../../flows/attempts/sweeper.ts";
import { cardWorker } from "../../flows/cards/cards.ts";
import { alertDestinations } from "../../flows/mail/alerts.ts";
import { buyerDestination } from "../../flows/mail/buyer.ts";
import { noticeWorker } from "../../flows/notices/deliver.ts";
import { shopDestination } from "../../flows/notices/shop.ts";
import { operationWorker } from "../../flows/operations/run.ts";
import { orderWorker } from "../../flows/orders/work.ts";
import { eventWorker } from "../../inbox/work.ts";
import { healthWorker, reconciliationWorker, searchWorker } from "./chores.ts";

/** Every kind of background work that this process can do. */
export const workersOf = cachedPer((engine: Engine): QueueWorker[] => {
  const destinations = [
    shopDestination(engine),
    buyerDestination(engine, { documentsOf, billFacts, memberLetter }),
    ...alertDestinations(engine),
  ].filter((destination) => destination !== null);
  return [
    ...engine.accounts.all.flatMap((account) => [
      eventWorker(engine, account),
      attemptWorker(engine, account),
      paymentWorker(engine, account),
      operationWorker(engine, account),
      healthWorker(engine, account),
      ...(account.adapter.cards ? [cardWorker(engine, account)] : []),
      ...(account.adapter.purchases ? [purchaseWorker(engine, account)] : []),
      ...(engine.settings.reconcileDaily ? [reconciliationWorker(engine, account)] : []),
    ]),
    dutyWorker(engine),
    orderWorker(engine),
    membershipWorker(engine),
    accessWorker(engine),
    invoiceWorker(engine),
    sealingWorker(engine),
    searchWorker(engine),
    pruningWorker(engine),
    erasingWorker(engine),
    latePayloadWorker(engine),
    ...destinations.map((destination) => noticeWorker(engine, destination)),
  ];
});
