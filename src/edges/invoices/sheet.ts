import { ADDED_LINE_WORDS, titleKey } from "../../core/settings/invoice-wording.ts";
import type { Blanks, Language } from "../../core/settings/language.ts";
import type { Wording } from "../../core/settings/page-wording.ts";
import type { Invoice, InvoiceLine, InvoiceParty } from "../../core/shapes/invoices.ts";
import { oneLine } from "../../flows/mail/layout.ts";

/** A table whose first column is words, and whose others are figures. */
export interface Grid {
  head: string[];
  rows: string[][];
}

type Pair = [label: string, value: string];

/** All that a document says, as plain text. The page and the PDF only lay it out, so they can't disagree. */
export interface Sheet {
  title: string;
  parties: { label: string; lines: string[] }[];
  facts: Pair[];
  items: Grid;
  /** Null where no line has a rate. */
  taxes: Grid | null;
  /** The last is the document's total. */
  totals: Pair[];
  notes: string[];
}

const REASONS: Partial<Record<Invoice["reason"], keyof Wording>> = {
  refund: "invoiceReasonRefund",
  cancellation: "invoiceReasonCancellation",
  amendment: "invoiceReasonAmendment",
  reduction: "invoiceReasonReduction",
};

export function sheetOf(invoice: Invoice, { language, direction, parts, money }: Language): Sheet {
  const { currency, credits, period, replacesBefore } = invoice;
  // Without these marks, a number such as 12-345 comes out as 345-12 in a sentence that runs from the right.
  const isolated = (value: string): string => (direction === "rtl" ? `\u2068${value}\u2069` : value);
  const say = (key: keyof Wording, blanks?: Blanks): string =>
    parts(key, blanks)
      .map((part, place) => (place % 2 ? isolated(oneLine(part)) : part))
      .join("");
  const dates = new Intl.DateTimeFormat(language, { dateStyle: "long", calendar: "gregory", timeZone: "UTC" });
  const date = (day: string): string => dates.format(new Date(day));
  const numbers = new Intl.NumberFormat(language);
  const percents = new Intl.NumberFormat(language, { style: "unit", unit: "percent", maximumFractionDigits: 4 });
  const rate = (percent: string | null): string =>
    percent === null ? say("invoiceNoRate") : percents.format(Number(percent));
  const sum = (amountMinor: number): string => money(amountMinor, currency);
  const isTaxed = invoice.taxes.some(({ taxPercent }) => taxPercent !== null);
  const ifTaxed = <Item>(...items: Item[]): Item[] => (isTaxed ? items : []);

  const party = (label: keyof Wording, { name, address, taxId }: InvoiceParty): Sheet["parties"] => {
    const lines = [name ?? "", ...(address ?? "").split("\n")].map(oneLine).filter(Boolean);
    if (taxId) lines.push(say("invoiceTaxId", { taxId }));
    return lines.length > 0 ? [{ label: say(label), lines }] : [];
  };
  const fact = (label: keyof Wording, value: string | null | undefined): Pair[] => (value ? [[say(label), value]] : []);
  const given = (value: string | null): string => oneLine(value ?? "");
  const itemName = ({ name, added, sku, partial }: InvoiceLine): string => {
    const item = added ? say(ADDED_LINE_WORDS[added]) : oneLine(sku ? `${name} (${sku})` : name);
    return partial ? say("invoicePartOf", { item }) : item;
  };
  const reason = REASONS[invoice.reason];

  return {
    title: say(titleKey(invoice), { number: invoice.number }),
    parties: [...party("invoiceSeller", invoice.seller), ...party("invoiceBuyer", invoice.buyer)],
    facts: [
      ...fact("invoiceDate", date(invoice.issuedOn)),
      ...fact(
        "invoiceCredits",
        credits && say("invoiceCreditsWhich", { number: credits.number, date: date(credits.issuedOn) }),
      ),
      ...fact("invoiceReason", reason && say(reason)),
      ...fact("invoiceOrder", given(invoice.reference ?? invoice.orderId)),
      ...fact("invoiceFor", invoice.lines[0]?.name === invoice.description ? null : given(invoice.description)),
      ...fact("invoicePeriod", period && say("invoicePeriodDates", { from: date(period.from), to: date(period.to) })),
      ...fact("invoiceTerms", given(invoice.terms)),
    ],
    items: {
      head: [
        say("invoiceItem"),
        say("invoiceQuantity"),
        say("invoiceUnitPrice"),
        ...ifTaxed(say("invoiceRate")),
        say("invoiceAmount"),
      ],
      rows: invoice.lines.map((line) => [
        itemName(line),
        numbers.format(line.quantity),
        sum(line.unitAmountMinor),
        ...ifTaxed(rate(line.taxPercent)),
        sum(line.totalMinor),
      ]),
    },
    taxes: isTaxed
      ? {
          head: [say("invoiceRate"), say("invoiceNet"), say("invoiceTax"), say("invoiceGross")],
          rows: invoice.taxes.map((tax) => [
            rate(tax.taxPercent),
            ...[tax.netMinor, tax.taxMinor, tax.totalMinor].map(sum),
          ]),
        }
      : null,
    totals: [
      ...ifTaxed<Pair>([say("invoiceNet"), sum(invoice.netMinor)], [say("invoiceTax"), sum(invoice.taxMinor)]),
      [say(credits ? "invoiceTotalCredited" : "invoiceTotal", { currency }), sum(invoice.totalMinor)],
    ],
    notes: [
      ...ifTaxed(say("invoicePricesIncludeTax")),
      ...(replacesBefore ? [say("invoiceReplaces")] : []),
      ...(invoice.mode === "test" ? [say("invoiceTest")] : []),
    ],
  };
}
