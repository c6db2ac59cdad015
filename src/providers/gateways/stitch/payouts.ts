import { z } from "zod";
import { parsedTime, text } from "../../adapter-kit/fields.ts";
import { followPages, type Page } from "../../adapter-kit/paging.ts";
import type { Window } from "../../contract/adapter.ts";
import type { PayoutLineSnapshot, PayoutSnapshot } from "../../contract/payouts.ts";
import type { Api, Operation } from "./api.ts";
import { connection, edges, money, optionalText, page, typed } from "./objects.ts";

/** The three lists of a settlement's payments, each with the field that dates one. */
const PARTS = Object.entries({
  paymentInitiationRequests: "created",
  paymentInitiations: "date",
  directDeposits: "receivedAt",
});

/** A pending settlement has not left the intermediary account. */
const STATUSES = new Map<string, PayoutSnapshot["status"]>([
  ["SettlementSubmitted", "sent"],
  ["SettlementCompleted", "sent"],
  ["SettlementFailed", "failed"],
]);

// A settlement has no date, so it takes its latest payment's. Their order is not documented, so both ends are read.
const ENDS = PARTS.flatMap(([part, date]) =>
  ["first", "last"].map((end) => `${end}_${part}: ${part}(${end}: 1) { edges { node { at: ${date} } } }`),
);

const settlement = z
  .object({ id: text, amount: money, reference: optionalText, status: typed.extend({ reason: optionalText }) })
  .catchall(z.object({ edges: edges(z.object({ at: parsedTime })) }))
  .transform(({ id, amount, reference, status, ...ends }) => {
    const dates = Object.values(ends).flatMap((end) => end.edges.map(({ at }) => at));
    return { id, amount, reference, status, at: dates.length > 0 ? Math.max(...dates) : null };
  });

const SETTLEMENTS: Operation<Page<z.output<typeof settlement>>> = {
  query: `query Settlements($after: Cursor) { client { page: settlements(first: 20, after: $after) ${connection(
    `id amount reference status { __typename ... on SettlementFailed { reason: settlementFailedReason } } ${ENDS.join(" ")}`,
  )} } }`,
  data: z.object({ client: z.object({ page: page(settlement) }) }).transform(({ client }) => client.page),
};

/** The list has no filter by date, and the newest come first. */
export async function* listPayouts(api: Api, { from, to }: Window): AsyncGenerator<PayoutSnapshot[]> {
  let createdAt = api.io.now();
  const pages = followPages("Stitch's settlements", (after?: string) =>
    api.call(SETTLEMENTS, { after: after ?? null }),
  );
  for await (const rows of pages) {
    yield rows.flatMap(({ id, amount, reference, status: { __typename, reason }, at }) => {
      // One that lists no payment takes the date of the one after it.
      createdAt = at ?? createdAt;
      const status = STATUSES.get(__typename);
      if (!status || createdAt < from || createdAt >= to) return [];
      // The bank's text may be the same for every settlement, so it is no reference.
      return {
        ...amount,
        reference: id,
        status,
        createdAt,
        descriptor: reference,
        failureReason: reason,
        lines: "payments",
      };
    });
    // One old date is not the end: a settlement that repeats a failed one has that one's payments.
    if (rows.every(({ at }) => at !== null && at < from)) return;
  }
}

const payment = z.object({ id: text, amount: money, state: z.object({ amount: money.optional() }).optional() });

export async function* listLines(api: Api, { reference: id }: PayoutSnapshot): AsyncGenerator<PayoutLineSnapshot[]> {
  for (const [part] of PARTS) {
    // A buyer may pay a request with another sum than it asked for.
    const paid =
      part === "paymentInitiationRequests" ? "state { ... on PaymentInitiationRequestCompleted { amount } }" : "";
    const lines = {
      query: `query SettlementLines($id: ID!, $after: Cursor) { node(id: $id) { ... on Settlement {
        page: ${part}(first: 250, after: $after) ${connection(`id amount ${paid}`)} } } }`,
      data: z.object({ node: z.object({ page: page(payment) }) }).transform(({ node }) => node.page),
    };
    const pages = followPages(`Stitch's settlement ${id}`, (after?: string) =>
      api.call(lines, { id, after: after ?? null }),
    );
    for await (const rows of pages) {
      yield rows.map(({ id: paymentReference, amount, state }) => {
        // Stitch names no fee, which is not to say that it charges none.
        return {
          kind: "payment",
          paymentReference,
          amountMinor: (state?.amount ?? amount).amountMinor,
          feeMinor: null,
        };
      });
    }
  }
}
