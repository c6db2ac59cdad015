import { toJson } from "../../platform/database/table.ts";
import { dutiesOf, dutyId } from "../engine/duties.ts";
import type { Engine } from "../engine/engine.ts";
import { bookWorker, type HandOver } from "../engine/hand-over.ts";
import type { NoticeType } from "../rules/draft.ts";
import type { Order } from "../shapes/orders.ts";
import { type ClaimedNotice, NO_ORDER, type NoticeRow, SHOP } from "./notices.ts";

/**
 * Hands an order's first notices straight to this process's worker. Nothing of that order can be waiting before them,
 * so they need no claim to go out in sequence.
 */
export class FirstNotices {
  readonly #engine: Engine;
  readonly #leased: ClaimedNotice[] = [];
  #handOver: HandOver<ClaimedNotice> | null | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Marks how each row starts. `shopDuties` are the handlers and `notify` types of all the shop's processes. */
  add(notices: NoticeRow[], order: Order, shopDuties: string[]): void {
    const engine = this.#engine;
    const dutiesFor = ({ type }: NoticeRow): string[] =>
      shopDuties.filter((duty) => duty === dutyId("on", type) || duty === dutyId("notify", type));
    if (notices.flatMap(dutiesFor).some((duty) => !dutiesOf(engine).includes(duty))) return;
    if (this.#handOver === undefined) this.#handOver = bookWorker(engine, `notices:${SHOP}`);
    if (!this.#handOver) return;
    const shown = `"order":${toJson(order)}`;
    for (const notice of notices) {
      const { id, stream, sequence, type, createdAt } = notice;
      notice.start = isTaken(engine, type as NoticeType) ? "leased" : "finished";
      if (notice.start === "finished") continue;
      const body = notice.body.replace(NO_ORDER, () => shown);
      // No claim draws zero, so it fences like any other lease.
      this.#leased.push({
        id,
        lease: 0,
        tries: 1,
        stream,
        sequence,
        type,
        body,
        createdAt,
        handled: false,
        elsewhere: null,
      });
    }
  }

  /** Must be called when the transaction ends. */
  finish(committed: boolean): void {
    this.#handOver?.(committed ? this.#leased : []);
  }
}

/** A ship notice always goes to the worker, which checks that its order is still covered. */
function isTaken({ settings: { on, notify } }: Engine, type: NoticeType): boolean {
  return type === "order.confirmed" || Boolean(on?.[type] || (notify || undefined)?.types.includes(type));
}
