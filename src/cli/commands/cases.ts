import { type Command, Option } from "commander";
import { z } from "zod";
import { CASE_REMEDIES, REMEDIES, type Remedy } from "../../core/rules/case-kinds.ts";
import type { Case } from "../../core/shapes/orders.ts";
import { validate } from "../../platform/errors.ts";
import { offerNotices } from "../notices.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { printResult } from "../output.ts";
import { everyRow, withPayments } from "../payments.ts";

interface ListOptions extends CommonOptions {
  status: "open" | "resolved" | "all";
  kind?: string;
  order?: string;
}

interface ResolveOptions extends CommonOptions {
  note?: string;
  order?: string;
  amountMinor?: string;
  currency?: string;
  payment?: string;
  transaction?: string;
  by: string;
}

const HELP = `
Examples:
  paidonce cases
  paidonce cases resolve case_1f… refund
  paidonce cases resolve case_1f… dismiss --note "Paid back in cash"`;

export function define(cases: Command): void {
  withCommonOptions(cases).configureHelp({ showGlobalOptions: true }).addHelpText("after", HELP);
  cases
    .command("list", { isDefault: true })
    .description("List the cases, newest first (the default)")
    .addOption(new Option("--status <status>", "which ones").choices(["open", "resolved", "all"]).default("open"))
    .option("--kind <kind>", "only this kind, such as surplus_payment")
    .option("--order <id>", "only this order's")
    .action((_options, command: Command) => list(command.optsWithGlobals()));
  cases
    .command("show")
    .description("Show a case with its evidence, and who did what")
    .argument("<case id>")
    .action((id: string, _options, command: Command) => show(id, command.optsWithGlobals()));
  cases
    .command("resolve")
    .description("Apply one of a case's remedies")
    .argument("<case id>")
    .argument("<remedy>", `one that the case offers, out of ${REMEDIES.join(", ")}`)
    .option("--note <text>", "what you found; required to dismiss, and to record an outcome")
    .option("--order <id>", "for assign: the order that the payment belongs to")
    .option("--amount-minor <number>", "for record_chargeback and record_price: the sum, in minor units")
    .option("--currency <code>", "for record_price: the sum's currency")
    .option("--payment <id>", "for record_chargeback, where the case is not about one payment")
    .option("--transaction <id>", "for record_price, where several transactions have no price")
    .option("--by <name>", "who decides, for the record", `${process.env.USER ?? "an operator"} (command line)`)
    .action((id: string, remedy: Remedy, _options, command: Command) => resolve(id, remedy, command.optsWithGlobals()));
}

async function list(options: ListOptions): Promise<void> {
  const { status, order: orderId } = options;
  const { kind } = validate(z.object({ kind: z.enum(Object.keys(CASE_REMEDIES)).optional() }), options);
  const query = { status: status === "all" ? undefined : status, kind, orderId };
  const found = await withPayments(options, ({ cases }) => everyRow((page) => cases.list({ ...query, ...page })));
  const none = `There are no ${status === "all" ? "" : `${status} `}cases${kind || orderId ? " that match" : ""}.`;
  printResult(options, found, found.length > 0 ? found.flatMap(describeCase) : [none]);
}

async function show(id: string, options: CommonOptions): Promise<void> {
  const found = await withPayments(options, (payments) => payments.cases.get(id));
  printResult(options, found, [
    ...describeCase(found),
    ...Object.entries(found.evidence).map(([name, value]) => `  ${name}: ${JSON.stringify(value)}`),
    ...found.actions.map(
      ({ at, actor, action, note }) => `  ${at}  ${action} by ${actor ?? "paidonce"}${note ? `: ${note}` : ""}`,
    ),
  ]);
}

function resolve(id: string, remedy: Remedy, options: ResolveOptions): Promise<void> {
  return withPayments(options, async (payments) => {
    const { note, order: orderId, by: actor, currency, payment: paymentId, transaction: transactionId } = options;
    const amountMinor = options.amountMinor?.trim() ? Number(options.amountMinor) : undefined;
    const input = { remedy, note, orderId, amountMinor, currency, paymentId, transactionId };
    const after = await payments.cases.resolve(id, input, { actor });
    printResult(options, after, describeCase(after));
    await offerNotices(payments);
  });
}

function describeCase({ id, kind, status, openedAt, orderId, summary, remedies }: Case): string[] {
  return [
    `${id}  ${kind}  ${status}  opened ${openedAt}${orderId ? `  order ${orderId}` : ""}`,
    `  ${summary}`,
    ...(status === "open" ? [`  Remedies: ${remedies.join(", ")}`] : []),
  ];
}
