import type { Command } from "commander";
import type { Payments } from "../../edges/create-payments.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { offerNotices } from "../notices.ts";
import { type CommonOptions, withCommonOptions } from "../options.ts";
import { counted, printError, printResult } from "../output.ts";
import { withPayments } from "../payments.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .argument("[event id]", "its number in the gateway log, as `timeline` and GET /v1/events show it")
    .option("--failed", "replay every event that failed")
    .addHelpText("after", "\nThe provider is asked again, so repeating this is harmless. It exits with 1 if one fails.")
    .action(async (eventId: string | undefined, options: CommonOptions & { failed?: boolean }) => {
      if ((eventId === undefined) === (options.failed === undefined)) {
        throw new PaidonceError("invalid_request", "Give either an event id or --failed.");
      }
      await withPayments(options, async (payments) => {
        await (eventId === undefined ? replayFailed(payments, options) : replayOne(payments, eventId, options));
        await offerNotices(payments);
      });
    });
}

async function replayOne(payments: Payments, eventId: string, options: CommonOptions): Promise<void> {
  const event = await payments.events.replay(eventId);
  const { id, account, type, status, detail, orderId } = event;
  const outcome = status === "received" ? "queued to be tried again" : status;
  const line = `Event ${id} (${account}, ${type}${orderId ? `, order ${orderId}` : ""}) is ${outcome}.`;
  printResult(options, event, detail ? [line, detail] : [line]);
  if (status === "failed") process.exitCode = 1;
}

async function replayFailed(payments: Payments, options: CommonOptions): Promise<void> {
  const result = await payments.events.replayFailed({ notices: false });
  printResult(options, result, [`Replayed ${counted(result.replayed, "failed event")}.`]);
  if (result.waiting > 0) {
    printError(`${counted(result.waiting, "event")} could not be settled yet, and will be tried again.`);
    process.exitCode = 1;
  }
  const [failed] = (await payments.events.list({ status: "failed", limit: 1 })).data;
  if (!failed) return;
  printError(`Some failed again, such as event ${failed.id}: ${failed.detail} See \`paidonce cases\`.`);
  process.exitCode = 1;
}
