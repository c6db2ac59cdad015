import { BadInput, type View } from "../../../simulator-kit/index.ts";
import type { Account } from "./account.ts";
import type { Kind, Row } from "./records.ts";
import { type Shape, shapeOf } from "./shapes.ts";

const DEPTH_MAX = 4;

const EXPANDABLE: Partial<Record<Kind, string[]>> = {
  "checkout.session": ["customer", "payment_intent", "setup_intent"],
  payment_intent: ["customer", "latest_charge", "payment_method"],
  setup_intent: ["customer", "payment_method"],
  charge: ["balance_transaction", "customer", "payment_intent", "refunds"],
  balance_transaction: ["source"],
  refund: ["balance_transaction", "charge", "failure_balance_transaction", "payment_intent"],
  payout: ["balance_transaction", "failure_balance_transaction"],
  dispute: ["charge", "payment_intent"],
  payment_method: ["customer"],
};

/** What a field holds, where its name doesn't say. */
const HOLDS = new Map<string, Kind[]>([
  ["latest_charge", ["charge"]],
  ["failure_balance_transaction", ["balance_transaction"]],
  ["source", ["charge", "refund", "dispute", "payout"]],
  ["refunds", ["refund"]],
]);

const TABLES = {
  "checkout.session": "sessions",
  payment_intent: "intents",
  setup_intent: "setupIntents",
  charge: "charges",
  balance_transaction: "transactions",
  refund: "refunds",
  dispute: "disputes",
  payout: "payouts",
  customer: "customers",
  payment_method: "methods",
  subscription: "subscriptions",
  invoice: "invoices",
  invoice_payment: "invoicePayments",
  event: "events",
} as const;

function kindsIn(field: string): Kind[] {
  return HOLDS.get(field) ?? [field as Kind];
}

/** Checks `expand[]` before anything is done, and gives each path as the fields to follow from one object. */
export function expansions(paths: string[], kind: Kind, isList: boolean): string[][] {
  return paths.map((path) => {
    const refusal = (): BadInput => new BadInput(`This property cannot be expanded (${path}).`, "expand");
    if (path.split(".").length > DEPTH_MAX)
      throw new BadInput(`You cannot expand more than 4 levels (${path}).`, "expand");
    if (isList !== path.startsWith("data.") || /refunds\.(?!data\.)/.test(path)) throw refusal();
    const fields = path.replace(/(^|(?<=refunds\.))data\./g, "").split(".");
    let kinds = [kind];
    for (const field of fields) {
      if (!kinds.some((one) => EXPANDABLE[one]?.includes(field))) throw refusal();
      kinds = kindsIn(field);
    }
    return fields;
  });
}

/** Shows the row with the objects along these paths in place of their ids. A read shows them as late as the row. */
export function expanded(account: Account, row: Row, paths: string[][], lagging: boolean): Shape {
  const shape = shapeOf(row, account.world.mode);
  for (const field of new Set(paths.map(([first]) => first))) {
    if (field === undefined || !EXPANDABLE[row.object]?.includes(field)) continue;
    const deeper = paths.filter(([first]) => first === field).map((path) => path.slice(1));
    const show = (inner: Row): Shape => expanded(account, inner, deeper, lagging);
    if (field === "refunds") {
      const refunds = (lagging ? account.refunds.lagged : account.refunds).by("charge", row.id).reverse();
      const data = refunds.slice(0, 10).map(show);
      const url = `/v1/charges/${row.id}/refunds`;
      shape.refunds = { object: "list", data, has_more: refunds.length > 10, total_count: refunds.length, url };
      continue;
    }
    for (const kind of kindsIn(field)) {
      const table = account[TABLES[kind]];
      const view: Pick<View<Row>, "get"> = lagging ? table.lagged : table;
      const inner = typeof shape[field] === "string" && view.get(shape[field]);
      if (inner) shape[field] = show(inner);
    }
  }
  return shape;
}
