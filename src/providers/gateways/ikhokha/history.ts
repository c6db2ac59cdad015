import { z } from "zod";
import { DAY, type Instant, isoTime } from "../../../platform/time.ts";
import type { Window } from "../../contract/adapter.ts";
import type { Activity } from "../../contract/messages.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import { type Api, dataOf } from "./api.ts";
import { link, snapshotOf } from "./links.ts";

const links = z.array(link);
const history = z.union([links, z.object({ data: links }).transform(({ data }) => data)]);

function dateOf(at: Instant): string {
  return isoTime(at).slice(0, 10);
}

/** The links made on one day, and on the next too if iKhokha counts `endDate` in. */
export async function linksOfDay(api: Api, day: Instant): Promise<Snapshot[]> {
  const query = { startDate: dateOf(day), endDate: dateOf(day + DAY) };
  const rows = dataOf(await api.call("/payments/history", { query }), history);
  return rows.map((each) => snapshotOf(api.account, each));
}

/** A day to a call, since no paging is known, and a day more at each end, since the time zone isn't either. */
export async function* paidLinks(api: Api, { from, to }: Window): AsyncGenerator<Snapshot[]> {
  const given = new Set<string | null>();
  for (let day = Math.floor(from / DAY) * DAY - DAY; day < to + DAY; day += DAY) {
    const page: Snapshot[] = [];
    for (const snapshot of await linksOfDay(api, day)) {
      if (snapshot.state !== "succeeded" || given.has(snapshot.checkoutId)) continue;
      given.add(snapshot.checkoutId);
      page.push(snapshot);
    }
    yield page;
  }
}

export async function* listActivity(api: Api, window: Window): AsyncGenerator<Activity[]> {
  for await (const page of paidLinks(api, window)) {
    yield page.flatMap(({ attemptId, payments }) =>
      payments.map(
        ({ reference, amountMinor }): Activity => ({
          subject: { attemptId: attemptId ?? undefined, checkoutId: reference, paymentReference: reference },
          claim: { kind: "payment", reference },
          amountMinor,
        }),
      ),
    );
  }
}
