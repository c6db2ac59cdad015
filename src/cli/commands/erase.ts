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
It can't be undone. Sums, ids, the ledger and invoices stay. It exits with 1 while something needs the data, and names it.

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

function describe(erasure: Erasure): string[] {
  const { orders, memberships, cards, payloads, payloadsKept, invoicesKept, otherCustomerIds } = erasure;
  const counts = [counted(orders, "order"), counted(memberships, "membership"), counted(cards, "card")];
  const lines = [
    orders + memberships + cards + payloads > 0
      ? `Erased the personal data of ${counts.join(", ")} and ${counted(payloads, "payload")}.`
      : "Found nothing left to erase.",
  ];
  if (payloadsKept > 0)
    lines.push(`Kept ${counted(payloadsKept, "payload")} of unfinished or failed events. See \`paidonce cases\`.`);
  if (invoicesKept > 0) {
    const kept = invoicesKept === 1 ? "1 invoice" : `${invoicesKept} invoices and credit notes`;
    lines.push(`Kept ${kept}, with the buyer's name, address, tax id and lines, as tax law makes a seller do.`);
  }
  for (const id of otherCustomerIds)
    lines.push(`The email was also used by customer ${id}. If that is the same person, erase them with --customer.`);
  return lines;
}
