import { NOTICE_TYPES } from "../../src/core/rules/draft.ts";
import { MESSAGE_NAMES } from "../../src/core/settings/mail-wording.ts";
import type { ConfirmCheck, HandledNotice, Mail, MailContent, Order, PaymentsOptions } from "../../src/index.ts";
import { MINUTE } from "../../src/platform/time.ts";
import { Session } from "./database.ts";
import type { Process } from "./process.ts";
import type { World } from "./world.ts";

export const PUBLIC_URL = "http://127.0.0.1:1";

/** Outlasts the limit on a handler, and then the server's on a process that froze at that limit. */
const LOCKED_MS_MAX = 3 * MINUTE;

/** The shop's own code, which fails as often as the weather says. It dedupes nothing by itself. */
export function shopOptions(
  world: World,
  process: Process,
): Pick<PaymentsOptions, "publicUrl" | "on" | "confirm" | "email" | "banks" | "invoices"> {
  const { dice, history, journal, scheduler } = world;

  function maybeThrow(kind: string, key: string | null, what: string, always = false): void {
    if (!always && !dice.chance(world.weather.shopFailure)) return;
    history.fault(kind, key, what);
    throw new Error("the shop's code failed");
  }

  function hangForGood(kind: string, key: string | null): Promise<never> {
    history.fault(kind, key, process.name);
    return new Promise(() => {});
  }

  /** A later kill would free the order too, and hide that nothing else had. */
  function expectCut(tx: object, key: string | null): void {
    const run = (): unknown => tx instanceof Session && !tx.broken && journal.leftLocked.push(key);
    scheduler.after(LOCKED_MS_MAX, { run });
  }

  async function handle(notice: HandledNotice): Promise<void> {
    // A batch that was about to start when its process died still starts here, and must have no effect.
    if (process.state === "dead") return;
    const { id, type, sequence, order } = notice;
    const key = order?.key ?? null;
    const roundBeganAt = process.roundBeganAt ?? scheduler.now;
    const subject = "refund" in notice ? notice.refund : "dispute" in notice ? notice.dispute : null;
    const subjectId = "customerId" in notice ? notice.customerId : (subject?.id ?? null);
    journal.heard.push({ id, type, sequence, at: scheduler.now, key, subjectId });
    if (key) history.note(key, `the shop hears ${type} (#${sequence}) from ${process.name}`);
    const jinxed = world.weather.shopFailure > 0 && journal.sales.get(key ?? "")?.jinxed;
    maybeThrow("handler throws", key, type, jinxed);
    if (dice.chance(world.weather.shopFailure / 20)) {
      history.fault("handler hangs", key, type);
      await scheduler.clock(process).sleep(2 * MINUTE);
    }
    if (type !== "order.confirmed") return;
    if (world.strikes("hangs", 0.03)) await hangForGood("handler hangs for good", key);
    const values = [key, scheduler.now, roundBeganAt];
    await notice.transaction(async (tx) => {
      await tx.query({ name: "ship", text: "insert into public.shipments values ($1, $2, $3)", values });
      maybeThrow("handler throws inside its transaction", key, type);
      if (world.strikes("hangs", 0.1)) {
        expectCut(tx, key);
        await hangForGood("handler hangs inside its transaction", key);
      }
      if (world.strikes("freezes", 0.02)) {
        expectCut(tx, key);
        history.fault("freeze for good inside a handler's transaction", key, process.name);
        process.freeze(new Promise(() => {}));
      }
    });
    maybeThrow("handler throws after its commit", key, type);
  }

  const check: ConfirmCheck = ({ key }) => {
    maybeThrow("stock check throws", key, "the order stays paid");
    return journal.sales.get(key)?.outOfStock ? { refuse: "It is out of stock." } : true;
  };

  /** The subject carries the order's key and the mail's name to the buyer's mailbox. */
  const labelled =
    (name: string) =>
    ({ order, usual }: { order?: Order; usual: MailContent }): MailContent => ({
      ...usual,
      subject: `${name} ${order?.key ?? ""}`,
    });
  function send({ subject, text }: Mail): void {
    if (process.state === "dead") return;
    const [says = "", key = ""] = subject.split(" ");
    maybeThrow("mail server fails", key, says);
    journal.readings.push({ key, at: scheduler.now, where: "mail", says, text });
    history.note(key, `the buyer is mailed: ${says}`);
    history.count("mail read");
  }
  const messages = Object.fromEntries(MESSAGE_NAMES.map((name) => [name, labelled(name)]));

  const change = process.change?.kind;
  const handled = NOTICE_TYPES.filter((type) => type !== "order.confirmed" || change !== "no ship handler");
  const usualConfirm = journal.checksStock ? check : "automatic";
  return {
    publicUrl: PUBLIC_URL,
    banks: Object.fromEntries(journal.banks.values().map((currency) => [currency.toLowerCase(), { currency }])),
    invoices: journal.issuesInvoices && { seller: { name: "The shop", address: "1 Mill Lane" } },
    email: world.sendsMail ? { from: "shop@example.com", send, messages } : undefined,
    on: Object.fromEntries(handled.map((type) => [type, handle])),
    confirm: change === "confirm dropped or added" ? (journal.checksStock ? undefined : check) : usualConfirm,
  };
}
