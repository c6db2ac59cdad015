import type { Ids } from "../../core/rules/ids.ts";
import { isBilledInFull } from "../../core/rules/sales.ts";
import { returnsAreFinal } from "../../core/rules/sums.ts";
import { sumOf } from "../../platform/money/amounts.ts";
import { type Credit, creditsDue } from "./credits.ts";
import { itemsOf, takeFrom } from "./lines.ts";
import type { InvoiceRow, StoredLine } from "./rows.ts";
import type { Sale } from "./sales.ts";
import { taxesOf, totalOf } from "./tax.ts";

/** A document before it has its number, its date and its parties. */
export type Unissued = Omit<InvoiceRow, "place" | "number" | "particulars" | "issuedAt">;

/** An order's documents, old and new, as they are added to. */
class Papers {
  readonly all: Unissued[];
  readonly #sale: Sale;
  readonly #ids: Ids;
  readonly #version: string;

  constructor(sale: Sale, ids: Ids, version: string) {
    this.all = [...(sale.documents ?? [])];
    this.#sale = sale;
    this.#ids = ids;
    this.#version = version;
  }

  notesOn({ id }: Unissued): Unissued[] {
    return this.all.filter(({ invoiceId }) => invoiceId === id);
  }

  standingMinor(invoice: Unissued): number {
    return invoice.totalMinor - totalOf(this.notesOn(invoice));
  }

  /** The invoices for the order as it now is. */
  get current(): Unissued[] {
    return this.all.filter(
      (each) =>
        each.kind === "invoice" &&
        each.orderVersion === this.#version &&
        !this.notesOn(each).some(({ reason }) => reason === "cancellation" || reason === "amendment"),
    );
  }

  /** The credit notes on those. */
  get notes(): Unissued[] {
    return this.current.flatMap((invoice) => this.notesOn(invoice));
  }

  /** What is invoiced, before any refund. */
  get invoicedMinor(): number {
    return totalOf(this.current) - totalOf(this.reductions);
  }

  get reductions(): Unissued[] {
    return this.notes.filter(({ reason }) => reason === "reduction");
  }

  invoice(items: StoredLine[], amountMinor: number, paymentId: string | null): void {
    const reduced = this.reductions.flatMap(({ lines }) =>
      lines.map((line) => ({ ...line, totalMinor: -line.totalMinor })),
    );
    const lines = takeFrom(items, [...this.current.flatMap(({ lines }) => lines), ...reduced], amountMinor);
    const reason = paymentId ? "capture" : "sale";
    this.#add({ kind: "invoice", reason, paymentId, refundId: null, invoiceId: null, lines, taxes: taxesOf(lines) });
  }

  /** A credit note reduces one invoice, so a sum that spans several takes a note for each. */
  credit(reason: Unissued["reason"], invoices: Unissued[], amountMinor: number, credit?: Credit): void {
    for (const invoice of invoices) {
      const partMinor = Math.min(amountMinor, this.standingMinor(invoice));
      if (partMinor <= 0) continue;
      amountMinor -= partMinor;
      const earlier = this.notesOn(invoice).flatMap(({ lines }) => lines);
      const lines = takeFrom(invoice.lines, earlier, partMinor, credit?.lines ?? []);
      const about = { paymentId: null, refundId: credit?.refund.id ?? null, invoiceId: invoice.id };
      this.#add({ kind: "credit_note", reason, ...about, lines, taxes: taxesOf(lines, earlier) });
    }
  }

  /** Its id follows from what it is for, so a link still opens it when it is issued again after a restore. */
  #add(facts: Pick<Unissued, "kind" | "reason" | "paymentId" | "refundId" | "invoiceId" | "lines" | "taxes">): void {
    const { id: orderId, mode, currency } = this.#sale;
    const subjectOf = ({ refundId, paymentId, reason }: typeof facts): string => refundId ?? paymentId ?? reason;
    const alike = this.all.filter((each) => subjectOf(each) === subjectOf(facts));
    this.all.push({
      id: this.#ids.derive("inv", orderId, subjectOf(facts), alike.length),
      orderId,
      orderVersion: this.#version,
      mode,
      currency,
      totalMinor: totalOf(facts.lines),
      taxMinor: sumOf(facts.taxes, ({ taxMinor }) => taxMinor),
      ...facts,
    });
  }
}

/**
 * The documents that an order lacks. It goes by how the order stands and not by what has just happened, so it may be
 * asked late or twice. `justSold` is set once for each time that the order became a sale while invoices were on.
 */
export function documentsDue(sale: Sale, justSold: boolean, ids: Ids): Unissued[] {
  if (!justSold && !sale.documents) return [];
  const payments = sale.payments ?? [];
  const discountMinor = Math.max(0, ...payments.map((each) => (each.surplusMinor > 0 ? 0 : each.discountMinor)));
  const priceMinor = sale.amountMinor - discountMinor;
  const papers = new Papers(sale, ids, `${sale.amendments} ${priceMinor}`);
  const { current } = papers;
  const outdated = papers.all.filter((each) => each.kind === "invoice" && !current.includes(each));
  papers.credit("amendment", outdated, Infinity);

  // A shortfall that was written off is a loss on the sale, and doesn't lower its price.
  const writtenOffMinor = sumOf(payments, (payment) => payment.writtenOffMinor);
  const wholeMinor = Math.min(sale.dueMinor + writtenOffMinor, priceMinor);
  if (wholeMinor > 0 && (sale.status !== "cancelled" || !sale.documents)) {
    const items = itemsOf(sale, priceMinor);
    for (const { id, isCapture, amountMinor, surplusMinor } of payments) {
      if (!isCapture || papers.current.some(({ paymentId }) => paymentId === id)) continue;
      const capturedMinor = Math.min(amountMinor - surplusMinor, wholeMinor - papers.invoicedMinor);
      if (capturedMinor > 0) papers.invoice(items, capturedMinor, id);
    }
    const lackingMinor = wholeMinor - papers.invoicedMinor;
    if (lackingMinor > 0 && isBilledInFull(sale)) papers.invoice(items, lackingMinor, null);
    if (lackingMinor < 0) papers.credit("reduction", papers.current.toReversed(), -lackingMinor);
  }

  if (sale.status === "cancelled") papers.credit("cancellation", papers.current, Infinity);
  // Until returns are final, the buyer is asked again for what went back, and so the invoice stands.
  else if (sale.refunds && (returnsAreFinal(sale) || sale.status === "refunded"))
    creditRefunds(sale, papers, writtenOffMinor);
  return papers.all.slice(sale.documents?.length);
}

function creditRefunds(sale: Sale, papers: Papers, writtenOffMinor: number): void {
  const { current, notes, invoicedMinor, all } = papers;
  const credits = creditsDue(sale, {
    billedMinor: invoicedMinor - writtenOffMinor,
    standingMinor: totalOf(current) - totalOf(notes),
    notes,
    oldNotes: all.filter((each) => !notes.includes(each)),
  });
  for (const credit of credits) {
    const isItsOwn = ({ paymentId }: Unissued): number => Number(paymentId === credit.refund.paymentId);
    papers.credit(
      "refund",
      current.toSorted((a, b) => isItsOwn(b) - isItsOwn(a)),
      credit.amountMinor,
      credit,
    );
  }
}
