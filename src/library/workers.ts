import { cardWorker } from "../customers/cards.ts";
import { type Engine, oneEach } from "../engine/engine.ts";
import type { QueueWorker } from "../engine/worker.ts";
import { accessWorker } from "../entitlements/access.ts";
import { eventWorker } from "../gateway-log/work.ts";
import { alertDestinations } from "../mail/alerts.ts";
import { buyerDestination } from "../mail/buyer.ts";
import { membershipWorker } from "../memberships/work.ts";
import { noticeWorker } from "../notices/deliver.ts";
import { shopDestination } from "../notices/shop.ts";
import { operationWorker } from "../operations/run.ts";
import { orderWorker } from "../orders/work.ts";
import { erasingWorker } from "../privacy/again.ts";
import { pruningWorker } from "../privacy/payloads.ts";
import { latePayloadWorker } from "../privacy/strays.ts";
import { purchaseWorker } from "../purchases/work.ts";
import { healthWorker, reconciliationWorker } from "../recovery/chores.ts";
import { dutyWorker } from "../recovery/duties.ts";
import { attemptWorker, paymentWorker } from "../recovery/sweeper.ts";
import { sealingWorker } from "../reports/seal.ts";

/** Every kind of background work that this process can do. */
export const workersOf = oneEach((engine: Engine): QueueWorker[] => {
  const destinations = [shopDestination(engine), buyerDestination(engine), ...alertDestinations(engine)].filter(
    (destination) => destination !== null,
  );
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
    sealingWorker(engine),
    pruningWorker(engine),
    erasingWorker(engine),
    latePayloadWorker(engine),
    ...destinations.map((destination) => noticeWorker(engine, destination)),
  ];
});
