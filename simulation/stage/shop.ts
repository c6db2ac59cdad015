import type { ConfirmCheck, HandledNotice, PaymentsOptions } from "../../src/index.ts";
import { MINUTE } from "../../src/platform/time.ts";
import { NOTICE_TYPES } from "../../src/rules/draft.ts";
import type { Process } from "./process.ts";
import type { World } from "./world.ts";

export const PUBLIC_URL = "http://127.0.0.1:1";

/** The shop's own code, which fails as often as the weather says. It dedupes nothing by itself. */
export function shopOptions(world: World, process: Process): Pick<PaymentsOptions, "publicUrl" | "on" | "confirm"> {
  const { dice, history, journal, scheduler } = world;

  function maybeThrow(kind: string, key: string | null, what: string, always = false): void {
    if (!always && !dice.chance(world.weather.shopFailure)) return;
    history.fault(kind, key, what);
    throw new Error("the shop's code failed");
  }

  async function handle(notice: HandledNotice): Promise<void> {
    // A batch that was about to start when its process died still starts here, and must have no effect.
    if (process.state === "dead") return;
    const { id, type, sequence, order } = notice;
    const key = order?.key ?? null;
    const roundBeganAt = process.roundBeganAt ?? scheduler.now;
    const subject = "refund" in notice ? notice.refund : "dispute" in notice ? notice.dispute : null;
    const subjectId = "customerId" in notice ? notice.customerId : (subject?.id ?? null);
    journal.heard.push({ id, type, sequence, key, subjectId });
    if (key) history.note(key, `the shop hears ${type} (#${sequence}) from ${process.name}`);
    const jinxed = world.weather.shopFailure > 0 && journal.sales.get(key ?? "")?.jinxed;
    maybeThrow("handler throws", key, type, jinxed);
    if (dice.chance(world.weather.shopFailure / 20)) {
      history.fault("handler hangs", key, type);
      await scheduler.clock(process).sleep(2 * MINUTE);
    }
    if (type !== "order.confirmed") return;
    const values = [key, scheduler.now, roundBeganAt];
    await notice.transaction(async (tx) => {
      await tx.query({ name: "ship", text: "insert into public.shipments values ($1, $2, $3)", values });
      maybeThrow("handler throws inside its transaction", key, type);
    });
    maybeThrow("handler throws after its commit", key, type);
  }

  const check: ConfirmCheck = ({ key }) => {
    maybeThrow("stock check throws", key, "the order stays paid");
    return journal.sales.get(key)?.outOfStock ? { refuse: "It is out of stock." } : true;
  };

  return {
    publicUrl: PUBLIC_URL,
    on: Object.fromEntries(NOTICE_TYPES.map((type) => [type, handle])),
    confirm: world.checksStock ? check : "automatic",
  };
}
