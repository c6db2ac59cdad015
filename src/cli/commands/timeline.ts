import type { Command } from "commander";
import type { Order, TimelineEntry } from "../../core/shapes/orders.ts";
import type { Payments } from "../../edges/create-payments.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { printResult, table } from "../output.ts";
import { withPayments } from "../payments.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .argument("<order>", "its id, the key that created it, or your own reference")
    .action((name: string, options: CommonOptions) =>
      withPayments(options, async (payments) => {
        const order = await findOrder(payments, name);
        const entries = await payments.orders.timeline(order.id);
        printResult(options, entries, [describeOrder(order), ...table(entries.map(rowOf))]);
      }),
    );
}

async function findOrder({ orders }: Payments, name: string): Promise<Order> {
  try {
    return await orders.get(name);
  } catch (error) {
    if (!(error instanceof PaidonceError && error.code === "not_found")) throw error;
  }
  const pages = await Promise.all([orders.list({ key: name }), orders.list({ reference: name, limit: 10 })]);
  const found = new Map(pages.flatMap(({ data }) => data).map((order) => [order.id, order]));
  const [order] = found.values();
  if (!order) throw new PaidonceError("not_found", `No order has the id, key or reference "${name}". Check it.`);
  if (found.size === 1) return order;
  const ids = [...found.keys()].join(", ");
  throw new PaidonceError("invalid_request", `Several orders go by "${name}". Give the id of one, such as ${ids}.`);
}

function describeOrder({ id, reference, status, amountMinor, paidMinor, refundedMinor, currency }: Order): string {
  const [amount, paid, refunded] = [amountMinor, paidMinor, refundedMinor].map((sum) => describeAmount(sum, currency));
  return `Order ${id}${reference ? ` (${reference})` : ""} for ${amount} is ${status}: ${paid} paid, ${refunded} refunded.`;
}

function rowOf({ at, kind, text, eventId, actor }: TimelineEntry): string[] {
  const event = kind === "delivery" ? ` [event ${eventId}]` : "";
  return [at, kind, `${text}${event}${actor ? ` [by ${actor}]` : ""}`];
}
