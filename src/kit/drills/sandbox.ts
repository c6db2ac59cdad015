import type { PaymentsOptions } from "../../core/settings/options.ts";
import type { HandledNotice, NoticeHandlers } from "../../core/shapes/notices.ts";
import type { Transaction } from "../../platform/database/database.ts";
import { createSandbox, type Sandbox, type SandboxOptions } from "../testing/sandbox.ts";

/** The parts of a config that are the shop's own behaviour. Accounts and the database are never among them. */
export type ShopCode = Pick<PaymentsOptions, "on" | "notify" | "confirm">;

// No unique index: only the engine stands between a repeat and a second row.
const SHIPMENTS = `
  create schema drill;
  create table drill.shipments (id serial primary key, order_id text not null, shipped_at timestamptz not null)`;

/** A sandbox on an empty database, whose shop writes a row whenever it is told to ship. */
export async function openDrillSandbox(options: SandboxOptions): Promise<Sandbox> {
  return createSandbox({ ...options, schema: SHIPMENTS, on: withShipping(options.on) });
}

/** Adds our row to the transaction of the shop's own handler, so that both commit or neither does. */
export function withShipping(handlers: NoticeHandlers = {}, beforeCommit?: () => Promise<void>): NoticeHandlers {
  const ship = async (notice: HandledNotice<"order.confirmed">): Promise<void> => {
    let hasBegun = false;
    const transaction = (work: (tx: Transaction) => unknown): Promise<void> => {
      hasBegun = true;
      return notice.transaction(async (tx) => {
        const row = [notice.order.id, notice.timestamp];
        await tx.query("insert into drill.shipments (order_id, shipped_at) values ($1, $2)", row);
        await work(tx);
        await beforeCommit?.();
      });
    };
    const handler = handlers["order.confirmed"];
    if (handler) await handler({ ...notice, transaction });
    if (!hasBegun) await transaction(() => {});
  };
  return { ...handlers, "order.confirmed": ship };
}

export interface Shipment {
  id: number;
  orderId: string;
  shippedAt: Date;
}

export function shipmentsOf(sandbox: Sandbox, orderIds: string[]): Promise<Shipment[]> {
  return sandbox.sql(
    'select id, order_id as "orderId", shipped_at as "shippedAt" from drill.shipments where order_id = any($1) order by id',
    [orderIds],
  );
}
