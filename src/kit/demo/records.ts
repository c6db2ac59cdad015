import type { Case, Order, TimelineEntry } from "../../core/shapes/orders.ts";
import type { GatewayEvent } from "../../core/shapes/support.ts";
import { type Shipment, shipmentsOf } from "../drills/stage.ts";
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
    (select count(*) from paidonce.payments) as payments, (select count(*) from stage.shipments) as shipments`;

export async function recordOf(stage: Sandbox, orderId: string): Promise<OrderRecord> {
  const { orders, events, cases } = stage.payments;
  return {
    order: await orders.get(orderId),
    events: (await events.list({ orderId, limit: 200 })).data,
    timeline: await orders.timeline(orderId),
    cases: (await cases.list({ orderId })).data,
    shipments: await shipmentsOf(stage, [orderId]),
  };
}

export async function overviewOf(stage: Sandbox): Promise<Overview> {
  const [totals] = (await stage.sql(TOTALS)) as [Overview["totals"]];
  const { data: orders } = await stage.payments.orders.list({ limit: 8 });
  const { data: events } = await stage.payments.events.list({ limit: 30 });
  const shipments = await shipmentsOf(
    stage,
    orders.map(({ id }) => id),
  );
  return { totals, orders, shipments, events, cases: await stage.openCases() };
}
