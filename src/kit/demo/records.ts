import type { Case, Order, TimelineEntry } from "../../core/shapes/orders.ts";
import type { GatewayEvent } from "../../core/shapes/support.ts";
import { type Shipment, shipmentsOf } from "../drills/sandbox.ts";
import type { Sandbox } from "../testing/sandbox.ts";

/** All that is stored about one order. */
export interface OrderRecord {
  order: Order;
  events: GatewayEvent[];
  timeline: TimelineEntry[];
  cases: Case[];
  shipments: Shipment[];
}

/** The shop at a glance: its totals, and its latest rows. */
export interface Overview {
  totals: { webhooks: string; repeats: string; payments: string; shipments: string };
  orders: Order[];
  shipments: Shipment[];
  events: GatewayEvent[];
  cases: Case[];
}

const TOTALS = `
  select (select count(*) from paidonce.events) as webhooks, (select count(*) from paidonce.events where repeat) as repeats,
    (select count(*) from paidonce.payments) as payments, (select count(*) from drill.shipments) as shipments`;

export async function recordOf(sandbox: Sandbox, orderId: string): Promise<OrderRecord> {
  const { orders, events, cases } = sandbox.payments;
  return {
    order: await orders.get(orderId),
    events: (await events.list({ orderId, limit: 200 })).data,
    timeline: await orders.timeline(orderId),
    cases: (await cases.list({ orderId })).data,
    shipments: await shipmentsOf(sandbox, [orderId]),
  };
}

export async function overviewOf(sandbox: Sandbox): Promise<Overview> {
  const [totals] = (await sandbox.sql(TOTALS)) as [Overview["totals"]];
  const { data: orders } = await sandbox.payments.orders.list({ limit: 8 });
  const { data: events } = await sandbox.payments.events.list({ limit: 30 });
  const shipments = await shipmentsOf(
    sandbox,
    orders.map(({ id }) => id),
  );
  return { totals, orders, shipments, events, cases: await sandbox.openCases() };
}
