import { type Evidence, type Finding, index, type OrderFile, shareOf, total } from "./evidence.ts";
import type { Row } from "./tables.ts";

/** What every order holds: goods at two rates, whose sums seldom divide evenly. */
export function linesFor(
  amountMinor: number,
): { name: string; quantity: number; unitAmountMinor: number; taxPercent: string }[] {
  const eachMinor = Math.floor(amountMinor / 70) * 10;
  return [
    { name: "Mug", quantity: 3, unitAmountMinor: eachMinor, taxPercent: "20" },
    { name: "Book", quantity: 1, unitAmountMinor: amountMinor - 3 * eachMinor, taxPercent: "7.5" },
  ];
}

type Document = Row<"invoices">;

function taxIn(amountMinor: number, taxPercent: string | null): number {
  const perMille = Math.round(Number(taxPercent) * 10);
  return shareOf(amountMinor, perMille, 1000 + perMille);
}

function byRate(documents: Document[]): Map<string | null, { totalMinor: number; taxMinor: number }> {
  const groups = Map.groupBy(
    documents.flatMap(({ taxes }) => taxes),
    ({ taxPercent }) => taxPercent,
  );
  return new Map(
    groups
      .entries()
      .map(([rate, sums]) => [
        rate,
        { totalMinor: total(sums, (sum) => sum.totalMinor), taxMinor: total(sums, (sum) => sum.taxMinor) },
      ]),
  );
}

/** What the order's documents must come to, or null where that rests on what a person meant. */
function invoicedMinor({
  sale,
  row,
  taken,
  refunds,
  payments,
  reservations,
  shipments,
  heldMinor,
  dueMinor,
}: OrderFile): number | null {
  if (sale.kind === "top_up" || (row.status === "cancelled" && !sale.onTerms)) return 0;
  if (reservations.length > 0 || sale.onTerms || payments.some(({ reversed_at }) => reversed_at)) return null;
  if (shipments.length === 0) return row.paid_minor < dueMinor ? 0 : null;
  if (refunds.length === 0) return dueMinor;
  const isPlain =
    refunds.every(({ status }) => status === "succeeded") && taken.every(({ disputes }) => disputes.length === 0);
  return isPlain && row.paid_minor === dueMinor && sale.everMinor.length === 1 ? heldMinor : null;
}

/** Numbers run without a gap or a repeat, each tax is its rate's share, and each sale is invoiced at what it came to. */
export function* invoicesAddUp({ invoices, orders, journal }: Evidence): Iterable<Finding> {
  for (const series of Map.groupBy(invoices, ({ kind, mode }) => `${kind} ${mode}`).values()) {
    const wrong = series.find(({ number }, place) => Number(/\d+$/.exec(number)) !== place + 1);
    if (wrong) yield { rule: "misnumbered", key: null, text: `${wrong.number} does not follow the one before it.` };
  }
  const numbered = Map.groupBy(
    [
      ...journal.documents,
      ...invoices.map(({ number, order_id, total_minor }) => ({ number, orderId: order_id, totalMinor: total_minor })),
    ],
    ({ number }) => number,
  );
  for (const [number, copies] of numbered) {
    if (new Set(copies.map(({ orderId, totalMinor }) => `${orderId} ${totalMinor}`)).size > 1)
      yield { rule: "misnumbered", key: null, text: `${number} was given to two documents.` };
  }

  const notesOn = index(invoices, (document) => document.invoice_id);
  for (const invoice of invoices.filter(({ kind }) => kind === "invoice")) {
    const key = journal.keyOf(invoice.order_id);
    const [billed, credited] = [byRate([invoice]), byRate(notesOn(invoice.id))];
    for (const [rate, { totalMinor, taxMinor }] of [...billed, ...credited]) {
      if (taxMinor !== taxIn(totalMinor, rate) || totalMinor > (billed.get(rate)?.totalMinor ?? 0))
        yield {
          rule: "tax differs",
          key,
          text: `${invoice.number} or its notes have ${taxMinor} in ${totalMinor} at ${rate}%.`,
        };
    }
  }

  const documentsOf = index(invoices, (document) => document.order_id);
  for (const order of journal.issuesInvoices ? orders : []) {
    const { key, sale, row } = order;
    const documents = documentsOf(row.id);
    const standingMinor = total(documents, ({ kind, total_minor }) =>
      kind === "invoice" ? total_minor : -total_minor,
    );
    const expectedMinor = invoicedMinor(order) ?? standingMinor;
    if (standingMinor !== expectedMinor)
      yield { rule: "invoice differs", key, text: `Its documents come to ${standingMinor}, and not ${expectedMinor}.` };
    const whole = documents.findLast(
      ({ reason, total_minor }) => reason === "sale" && total_minor === sale.amountMinor,
    );
    for (const { quantity, unitAmountMinor, taxPercent } of whole ? linesFor(sale.amountMinor) : []) {
      if (whole && byRate([whole]).get(taxPercent)?.totalMinor !== quantity * unitAmountMinor)
        yield { rule: "tax differs", key, text: `${whole.number} has another sum at ${taxPercent}% than its lines.` };
    }
  }
}
