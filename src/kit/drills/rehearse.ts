import type { Audit } from "../../core/shapes/accounts.ts";
import type { OrderInput } from "../../flows/orders/create.ts";
import { required } from "../../platform/collections.ts";
import { isStore, PROVIDER_NAMES, type ProviderName, type StoreName } from "../../providers/list.ts";
import { type Drill, type Outcome, playDrill } from "./drill.ts";
import { DRILLS } from "./gateways/list.ts";
import { openStage, type ShopCode } from "./stage.ts";
import { storeDrills } from "./stores/list.ts";

export interface RehearsalPlan {
  provider: ProviderName | StoreName;
  /** A database that can be thrown away, with the shop's own tables and nothing of paidonce's. */
  database: string;
  shop?: ShopCode;
  /** Where `shop` came from. */
  configFile?: string;
  /** Fields for the order with this number, counted from 1. */
  orderFields?(number: number): Partial<OrderInput>;
  drills?: Drill[];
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
  const {
    provider,
    database,
    shop,
    configFile,
    orderFields,
    drills = isStore(provider) ? storeDrills(provider) : DRILLS,
  } = plan;
  // A stage needs a gateway, which stands idle while a store is drilled.
  const gateway = isStore(provider) ? required(PROVIDER_NAMES[0], "a gateway") : provider;
  const stores = [provider].filter(isStore);
  // The daily run would make up for a sweeper that failed.
  const stage = await openStage({ ...shop, providers: [gateway], stores, database, reconcileDaily: false });
  try {
    let orders = 0;
    const nextOrder = (): Partial<OrderInput> => ({ reference: `rehearsal-${++orders}`, ...orderFields?.(orders) });
    const outcomes: Outcome[] = [];
    const setting = { stage, provider: gateway, configFile, nextOrder };
    for (const drill of drills) outcomes.push({ ...(await playDrill(drill, setting)), provider });
    const audit = await stage.payments.audit();
    const count = (wanted: Outcome["status"]): number => outcomes.filter(({ status }) => status === wanted).length;
    const counts = { passed: count("passed"), failed: count("failed"), notApplicable: count("not_applicable") };
    return { ok: counts.failed === 0 && audit.ok, provider, ...counts, drills: outcomes, audit };
  } finally {
    await stage.close();
  }
}
