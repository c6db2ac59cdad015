import type { Command } from "commander";
import type { Erasure } from "../../core/shapes/customers.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { counted, printResult } from "../output.ts";
import { withPayments } from "../payments.ts";

interface EraseOptions extends CommonOptions {
  customer?: string;
  email?: string;
  by: string;
}

const HELP = `
It can't be undone. Sums, ids and the ledger stay. It exits with 1 while something needs the data, and names it.

Examples:
  paidonce erase --email ada@example.com
  paidonce erase --customer 4711 --email ada@example.com --by "privacy desk"`;

export function define(command: Command): void {
  withCommonOptions(command)
    .option("--customer <id>", "all that is kept under this customer id")
    .option("--email <address>", "the orders and memberships with this email, as a guest's are")
    .option("--by <name>", "who erases, for the record", `${process.env.USER ?? "an operator"} (command line)`)
    .addHelpText("after", HELP)
    .action(async (options: EraseOptions) => {
      const { customer: customerId, email, by: actor } = options;
      if ((customerId ?? email) === undefined)
        throw new PaidonceError("invalid_request", "Give --customer, --email or both.");
      const erasure = await withPayments(options, ({ customers }) => customers.erase({ customerId, email }, { actor }));
      printResult(options, erasure, describe(erasure));
    });
}

function describe({ orders, memberships, cards, payloads, payloadsKept, otherCustomerIds }: Erasure): string[] {
  const counts = [counted(orders, "order"), counted(memberships, "membership"), counted(cards, "card")];
  const lines = [
    orders + memberships + cards + payloads > 0
      ? `Erased the personal data of ${counts.join(", ")} and ${counted(payloads, "payload")}.`
      : "Found nothing left to erase.",
  ];
  if (payloadsKept > 0)
    lines.push(`Kept ${counted(payloadsKept, "payload")} of unfinished or failed events. See \`paidonce cases\`.`);
  for (const id of otherCustomerIds)
    lines.push(`The email was also used by customer ${id}. If that is the same person, erase them with --customer.`);
  return lines;
}
