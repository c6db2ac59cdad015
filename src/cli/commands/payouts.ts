import { type Command, Option } from "commander";
import { PAYOUT_STATUSES, type Payout, type PayoutLine, type PayoutStatus } from "../../core/shapes/payouts.ts";
import type { Payments } from "../../edges/create-payments.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { describeAmount } from "../../platform/money/amounts.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { counted, printResult, table } from "../output.ts";
import { everyRow, withPayments } from "../payments.ts";
import { parseFrom, parseTo } from "../times.ts";

interface ListOptions extends CommonOptions {
  status?: PayoutStatus;
  account?: string;
  order?: string;
  from?: Date;
  to?: Date;
}

const HELP = `
\`paidonce reconcile\` finds payouts, and \`paidonce statements import\` shows that they arrived.

Examples:
  paidonce payouts --status in_transit
  paidonce payouts --from 2027-01-01 --to 2027-01-31 --account cards
  paidonce payouts show po_1f…`;

export function define(payouts: Command): void {
  withCommonOptions(payouts).configureHelp({ showGlobalOptions: true }).addHelpText("after", HELP);
  payouts
    .command("list", { isDefault: true })
    .description("List the payouts, the last to be found first (the default)")
    .addOption(new Option("--status <status>", "only these").choices(PAYOUT_STATUSES))
    .option("--account <name>", "only this account's")
    .option("--order <id>", "only those with a line of this order")
    .option("--from <when>", "a date or time", parseFrom)
    .option("--to <when>", "a date, which is included, or a time", parseTo)
    .action((_options, command: Command) => list(command.optsWithGlobals()));
  payouts
    .command("show")
    .description("Show a payout with all its lines")
    .argument("<payout>", "our id, or the provider's reference")
    .action((name: string, _options, command: Command) => show(name, command.optsWithGlobals()));
}

async function list(options: ListOptions): Promise<void> {
  const { status, account, order: orderId, from, to } = options;
  const found = await withPayments(options, ({ payouts }) =>
    everyRow((page) => payouts.list({ status, account, orderId, from, to, ...page })),
  );
  printResult(options, found, found.length > 0 ? table(found.map(describePayout)) : ["No payouts were found."]);
}

async function find({ payouts }: Payments, name: string): Promise<Payout> {
  const { data } = await payouts.list({ providerReference: name });
  if (data.length > 1) {
    const ids = data.map(({ id, account }) => `${id} (${account})`).join(", ");
    throw new PaidonceError("invalid_request", `Several payouts have that reference. Give one of these ids: ${ids}.`);
  }
  return payouts.get(data[0]?.id ?? name);
}

async function show(name: string, options: CommonOptions): Promise<void> {
  const payout = await withPayments(options, async (payments) => {
    const found = await find(payments, name);
    const lines = await everyRow((page) => payments.payouts.lines(found.id, page));
    return { ...found, lines };
  });
  const { currency, feeMinor, failureReason, arrivals, lines, awaitsLines } = payout;
  const money = (amountMinor: number): string => describeAmount(amountMinor, currency);
  const describeLine = ({ kind, amountMinor, feeMinor, orderId, providerReference }: PayoutLine): string[] => [
    "",
    kind,
    money(amountMinor),
    feeMinor ? `fee ${money(feeMinor)}` : "",
    orderId ?? "",
    providerReference ?? "",
  ];
  printResult(options, payout, [
    ...table([describePayout(payout)]),
    ...(feeMinor === 0 ? [] : [`The payout itself cost ${money(feeMinor)}.`]),
    ...(failureReason ? [`It failed: ${failureReason}`] : []),
    ...arrivals.map((each) => `${each.bank} booked ${money(each.amountMinor)} on ${each.bookedAt.slice(0, 10)}.`),
    awaitsLines ? "Its lines have not been read yet." : `It has ${counted(lines.length, "line")}.`,
    ...table(lines.map(describeLine)),
  ]);
}

function describePayout(payout: Payout): string[] {
  const { id, createdAt, account, providerReference, amountMinor, unexplainedMinor, currency, status } = payout;
  return [
    id,
    createdAt.slice(0, 10),
    account,
    providerReference ?? "",
    describeAmount(amountMinor, currency),
    status,
    unexplainedMinor === 0 ? "" : `${describeAmount(unexplainedMinor, currency)} unexplained`,
  ];
}
