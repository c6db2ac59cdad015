import type { Audit } from "../../core/shapes/accounts.ts";
import type { OrderInput } from "../../flows/orders/create.ts";
import { required } from "../../platform/collections.ts";
import { isStore, PROVIDER_NAMES, type ProviderName, type StoreName } from "../../providers/list.ts";
import { type Drill, type Outcome, playDrill } from "./drill.ts";
import { DRILLS } from "./gateways/list.ts";
import { GatewayRun } from "./gateways/run.ts";
import type { DrillRun } from "./run.ts";
import { openDrillSandbox, type ShopCode } from "./sandbox.ts";
import { STORE_DRILLS } from "./stores/list.ts";
import { StoreRun } from "./stores/run.ts";

export interface RehearsalPlan {
  provider: ProviderName | StoreName;
  /** A database that can be thrown away, with the shop's own tables and nothing of paidonce's. */
  database: string;
  shop?: ShopCode;
  /** Where `shop` came from. */
  configFile?: string;
  /** Fields for the order with this number, counted from 1. */
  orderFields?(number: number): Partial<OrderInput>;
  /** The default is all of a gateway's, or of a store's. */
  drills?: Drill<DrillRun>[];
}

export interface Rehearsal {
  /** No drill failed, and the audit found nothing. */
  ok: boolean;
  provider: ProviderName | StoreName;
  passed: number;
  failed: number;
  notApplicable: number;
  drills: Outcome[];
  audit: Audit;
}

/** Plays the drills one after another against the provider's simulator, then audits what they left. */
export async function rehearse(plan: RehearsalPlan): Promise<Rehearsal> {
  const { provider, database, shop, configFile, orderFields } = plan;
  const drills: Drill<DrillRun>[] = plan.drills ?? (isStore(provider) ? STORE_DRILLS : DRILLS);
  // A sandbox needs a gateway, which stands idle while a store is drilled.
  const gateway = isStore(provider) ? required(PROVIDER_NAMES[0], "a gateway") : provider;
  const stores = [provider].filter(isStore);
  // The daily run would make up for a sweeper that failed.
  const sandbox = await openDrillSandbox({ ...shop, providers: [gateway], stores, database, reconcileDaily: false });
  try {
    let orders = 0;
    const nextOrder = (): Partial<OrderInput> => ({ reference: `rehearsal-${++orders}`, ...orderFields?.(orders) });
    const outcomes: Outcome[] = [];
    const setup = { sandbox, configFile, nextOrder };
    for (const drill of drills) {
      const run = isStore(provider) ? new StoreRun(provider, setup) : new GatewayRun(provider, setup);
      outcomes.push(await playDrill(drill, run));
    }
    const audit = await sandbox.payments.audit();
    const count = (wanted: Outcome["status"]): number => outcomes.filter(({ status }) => status === wanted).length;
    const counts = { passed: count("passed"), failed: count("failed"), notApplicable: count("not_applicable") };
    return { ok: counts.failed === 0 && audit.ok, provider, ...counts, drills: outcomes, audit };
  } finally {
    await sandbox.close();
  }
}
