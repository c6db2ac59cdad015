import { readCase } from "../../../backoffice/cases/list.ts";
import { readRecord, recordOfCase } from "../../../core/records/load.ts";
import { REMEDIES, type Remedy } from "../../../core/rules/case-kinds.ts";
import { moneyToReturn } from "../../../core/rules/remedies.ts";
import { PaidonceError } from "../../../platform/errors.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import { isCurrency } from "../../../platform/money/currencies.ts";
import type { Field } from "../fields.ts";
import { moneyText } from "../format.ts";
import { code, type Fact, small, userText } from "../parts.ts";
import type { Query, Visit } from "../visit.ts";
import { type Action, amountOf, done, type Intent, wrong } from "./action.ts";
import { orderName } from "./money.ts";

interface About {
  label: string;
  /** What it will do. */
  effect: string;
  /** `now` is one click, `note` needs a reason, and `money` is confirmed. */
  needs: ("now" | "note" | "money")[];
}

// biome-ignore format: a table
export const REMEDY_WORDS: Record<Remedy, About> = {
  refund: { label: "Refund", needs: ["money"], effect: "The money goes back to the buyer. A refund can't be taken back." },
  credit: { label: "Add to their balance", needs: ["money"], effect: "The money moves to the customer's balance." },
  accept: { label: "Accept and ship", needs: ["money"], effect: "The order goes ahead on the money that it has, and the shop is told to ship." },
  assign: { label: "Assign to an order", needs: ["money"], effect: "The payment counts towards that order. If it covers it, the shop is told to ship." },
  recheck: { label: "Ask the provider", needs: ["now"], effect: "The provider is asked how it stands now." },
  replay: { label: "Replay", needs: ["now"], effect: "The event is looked up and applied again." },
  resend: { label: "Resend", needs: ["now"], effect: "What has not been delivered is sent again now, under the same ids." },
  record_succeeded: { label: "Record that it happened", needs: ["note", "money"], effect: "The books change on your word. Check the provider's dashboard first." },
  record_failed: { label: "Record that it failed", needs: ["note", "money"], effect: "Its sum is freed on your word, and could be sent again. Check the provider's dashboard first." },
  record_won: { label: "Record that we won", needs: ["note", "money"], effect: "The dispute closes with no loss on your word, and its sum can be refunded again. Check the provider's dashboard first." },
  record_lost: { label: "Record that we lost", needs: ["note", "money"], effect: "The disputed sum is booked as lost on your word. Check the provider's dashboard first." },
  record_chargeback: { label: "Record a chargeback", needs: ["note", "money"], effect: "The sum is booked as a lost dispute on your word, which can't be undone. Use it only once the provider's dashboard shows that the money is lost." },
  record_price: { label: "Record the price", needs: ["note", "money"], effect: "The store's charge joins the takings at this price, on your word. Check the store's console first." },
  end_access: { label: "End its access", needs: ["note", "money"], effect: "The customer loses what this purchase grants, until the store charges for it again." },
  ask_buyer: { label: "Ask the buyer to pay", needs: ["money"], effect: "The charge counts as declined and is not tried again. A member is asked to pay, and their grace begins." },
  dismiss: { label: "Dismiss", needs: ["note"], effect: "The case closes, and nothing else changes." },
};

/** The sums that the remedy would move, by the engine's own rule. */
async function sumsOf({ engine, id }: Visit): Promise<{ total: string | null; facts: Fact[] }> {
  const row = await readCase(engine, id);
  const parts = row.status === "open" ? moneyToReturn(await readRecord(engine.db, recordOfCase(row)), row) : [];
  const currency = parts[0]?.[0].currency;
  return {
    total: currency
      ? moneyText(
          sumOf(parts, ([, amountMinor]) => amountMinor),
          currency,
        )
      : null,
    facts: parts.map(([payment, amountMinor]) => [
      "From the payment",
      [moneyText(amountMinor, payment.currency), " of ", code(payment.reference)],
    ]),
  };
}

/** The sum that the operator found at the provider, and what it belongs to. */
function findingFields(chosen: Remedy, currency: string | undefined): Field[] {
  if (chosen !== "record_chargeback" && chosen !== "record_price") return [];
  const subject =
    chosen === "record_price"
      ? { name: "transactionId", label: "Transaction id", hint: "Needed where several have no price." }
      : {
          name: "paymentId",
          label: "Payment id",
          hint: "Needed where the case is not about one. It starts with pay_.",
        };
  return [
    { name: "amountMinor", label: "Amount", type: "amount" },
    {
      name: "currency",
      label: "Currency",
      hint: "Its three letters, such as USD.",
      ...(currency && { value: currency }),
    },
    { ...subject, optional: true },
  ];
}

export const remedy: Action = async (visit) => {
  const { library, id, query } = visit;
  const found = await library.cases.get(id);
  const chosen = REMEDIES.find((name) => name === query.remedy);
  if (!chosen) throw new PaidonceError("remedy_not_offered", "There is no such remedy. Choose one on the case's page.");
  const { label, effect, needs } = REMEDY_WORDS[chosen];
  const returnsMoney = (chosen === "refund" || chosen === "credit") && (found.orderId ?? found.paymentId) !== null;
  const order = found.orderId ? await library.orders.get(found.orderId) : null;
  // Read before the sums, so that the sums are never older than the revision.
  const about = order ?? (found.paymentId ? await library.payments.get(found.paymentId) : null);
  const sums = returnsMoney ? await sumsOf(visit) : { total: null, facts: [] };
  const preview = (await library.cases.preview(id)).find((each) => each.remedy === chosen);
  const held = chosen === "accept" && preview?.currency && moneyText(preview.amountMinor ?? 0, preview.currency);
  const fields: Field[] = [];
  if (chosen === "assign") fields.push({ name: "orderId", label: "Order id", hint: "It starts with ord_." });
  fields.push(...findingFields(chosen, order?.currency));
  if (needs.includes("note")) fields.push({ name: "note", label: "Note", hint: `Say what you found. ${effect}` });

  const read = (typed: Query): Intent => {
    const { note, orderId, paymentId, transactionId } = typed;
    const currency = typed.currency?.toUpperCase();
    if (currency && !isCurrency(currency)) throw wrong("currency", "There is no such currency.");
    const sum = currency ? { amountMinor: amountOf(typed, currency), currency } : undefined;
    if (orderId && !/^ord_\w+$/.test(orderId)) throw wrong("orderId", "Copy the id from the order's page.");
    const facts: Fact[] = [
      ["Case", userText(found.summary)],
      ["Order", order && [userText(orderName(order)), small(userText(order.customer.email))]],
      ["The order holds", held],
      ["It is for", held && order && moneyText(order.dueMinor, order.currency)],
      ...sums.facts,
      ["Amount", sum && moneyText(sum.amountMinor, sum.currency)],
      ["Of", code(paymentId ?? transactionId ?? null)],
      ["To the order", code(orderId ?? null)],
      ["Note", userText(note)],
    ];
    const accepted = held && `Accept ${held} and ship`;
    const button = accepted || (sums.total ? `${chosen === "refund" ? "Refund" : "Credit"} ${sums.total}` : label);
    return {
      confirm: needs.includes("money") ? { facts, button, warning: effect } : undefined,
      async run(by) {
        const where = chosen === "credit" ? "to the customer's balance" : "back to the buyer";
        const { status } = await library.cases.resolve(
          id,
          { remedy: chosen, note, orderId, paymentId, transactionId, ...sum },
          by,
        );
        if (status === "open") return done("That was done, but the case is still open.", false);
        return done(`The case is resolved${sums.total ? `: ${sums.total} goes ${where}` : ""}.`);
      },
    };
  };
  const button = needs.includes("money") ? undefined : label;
  return {
    title: label,
    lead: !needs.includes("money") && userText(found.summary),
    back: `/cases/${id}`,
    shown: about ? { orderId: found.orderId, revision: about.revision } : undefined,
    fields,
    button,
    read,
  };
};
