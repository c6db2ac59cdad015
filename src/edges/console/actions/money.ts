import { readRecord, recordOfPayment } from "../../../core/records/load.ts";
import { refundView } from "../../../core/records/views.ts";
import { type Debt, debtOf, isDismissed } from "../../../core/rules/debts.ts";
import { byId } from "../../../core/rules/draft.ts";
import { referenceKey } from "../../../core/rules/references.ts";
import { SURPLUS } from "../../../core/rules/refunds.ts";
import { surplusMinor } from "../../../core/rules/surplus.ts";
import type { Order, Payment, Refund } from "../../../core/shapes/orders.ts";
import type { PaymentInput } from "../../../flows/payments/attested.ts";
import type { RefundInput } from "../../../flows/payments/refunds.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import type { Field } from "../fields.ts";
import { methodText, moneyText, words } from "../format.ts";
import { code, userText } from "../parts.ts";
import type { Visit } from "../visit.ts";
import { type Action, amountField, amountOf, done, type Form, wrong } from "./action.ts";

type PaidFrom = NonNullable<RefundInput["byHand"]>["paidFrom"];

export function orderName({ kind, reference, description, id }: Order): string {
  // The reference of a membership's order is only that membership's id.
  if (kind === "membership") return description ?? "Membership period";
  return reference ?? description ?? `${id.slice(0, 12)}…`;
}

export function aboutOrder(order: Order): Pick<Form, "lead" | "back" | "shown"> {
  const { amountMinor, currency, customer, id } = order;
  const buyer = customer.email && [", by ", userText(customer.email)];
  return {
    lead: ["Order ", userText(orderName(order)), ` for ${moneyText(amountMinor, currency)}`, buyer],
    back: `/orders/${id}`,
    shown: { orderId: id, revision: order.revision },
  };
}

function aboutPayment(payment: Payment): Pick<Form, "lead" | "back" | "shown"> {
  const { id, orderId, amountMinor, currency, providerReference } = payment;
  return {
    lead: [`${moneyText(amountMinor, currency)}, `, userText(methodText(payment)), ", ", code(providerReference)],
    back: orderId ? `/orders/${orderId}` : `/payments/${id}`,
    shown: { orderId, revision: payment.revision },
  };
}

/** Where nothing can send the money back for us, the operator does it and says so. */
function byHandFields({ engine }: Visit, { source, account }: Payment): Field[] {
  if (source === "balance" || (account && engine.accounts.find(account)?.adapter.refunds)) return [];
  const choices: [PaidFrom, string][] = [
    ["bank", "Our bank account"],
    ["cash", "Cash"],
  ];
  if (account) choices.unshift(["provider", "The provider's dashboard"]);
  return [
    {
      name: "paidFrom",
      label: "Paid back from",
      choices,
      hint: "Nothing is sent. Pay the buyer first, then record it.",
    },
    { name: "reference", label: "Reference", hint: "The transfer's or receipt's own reference." },
  ];
}

const SOMETHING_ELSE = "none";

type OpenDebt = Debt & Pick<Refund, "id" | "amountMinor">;

function doubtAbout({ owedMinor, certainMinor }: Debt, currency: string): string | false {
  const [most, least] = [moneyText(owedMinor, currency), moneyText(certainMinor, currency)];
  return (
    certainMinor < owedMinor &&
    `Money has gone back since a refund failed. If that was in its place, the buyer is owed ${least}. If not, ${most}.`
  );
}

/** Where the buyer is owed money, the operator says whether this refund pays it. Only a sure answer is preselected. */
function sumAndPurposeFields({ currency, refundableMinor }: Payment, debts: OpenDebt[], extraMinor: number): Field[] {
  const sum = (minor: number): string => moneyText(minor, currency);
  const amount = (startMinor: number): Field => amountField(currency, startMinor, `Up to ${sum(refundableMinor)}.`);
  if (debts.length === 0 && extraMinor <= 0) return [amount(refundableMinor)];
  const choices = debts.map(({ id, amountMinor, owedMinor, certainMinor }): [string, string] => [
    id,
    `Replacing the failed refund of ${sum(amountMinor)}, of which ${sum(owedMinor)} ${certainMinor < owedMinor ? "may be" : "is"} owed`,
  ]);
  if (extraMinor > 0) choices.push([SURPLUS, `Returning the extra ${sum(extraMinor)} that the buyer paid`]);
  choices.push([SOMETHING_ELSE, "Something else"]);
  const hint = debts.flatMap((debt) => doubtAbout(debt, currency) || []).join(" ");
  const sure = hint === "" && extraMinor <= 0 ? debts[0] : undefined;
  if (!sure) choices.unshift(["", "Choose"]);
  return [amount(sure?.owedMinor ?? 0), { name: "replaces", label: "This refund is for", choices, hint }];
}

const refund: Action = async (visit) => {
  const payment = await visit.library.payments.get(visit.id);
  const { currency, refundableMinor } = payment;
  const left = moneyText(refundableMinor, currency);
  const byHand = byHandFields(visit, payment);
  const record = await readRecord(visit.engine.db, recordOfPayment(payment));
  const refunds = record.refunds.map((row) => refundView(record, row));
  const debts = record.refunds
    .filter((row) => byId(record.payments, row.paymentId).currency === currency && !isDismissed(record, row))
    .map((row): OpenDebt => ({ id: row.id, amountMinor: row.amountMinor, ...debtOf(record, row) }))
    .filter(({ owedMinor }) => owedMinor > 0);
  const extraMinor = record.order?.currency === currency ? surplusMinor(record, record.order) : 0;
  const backMinor = sumOf(refunds, (each) =>
    each.status !== "failed" && each.currency === currency ? each.amountMinor : 0,
  );
  return {
    ...aboutPayment(payment),
    title: byHand.length > 0 ? "Record a refund" : "Refund a payment",
    fields: [
      ...sumAndPurposeFields(payment, debts, extraMinor),
      ...byHand,
      { name: "reason", label: "Reason", optional: true },
    ],
    read(typed) {
      const { reason, paidFrom, reference = "" } = typed;
      const amountMinor = amountOf(typed, currency);
      if (amountMinor > refundableMinor) throw wrong("amountMinor", `Only ${left} is left of this payment.`);
      const sum = moneyText(amountMinor, currency);
      const replaces = debts.find(({ id }) => id === typed.replaces);
      if (replaces && amountMinor > replaces.owedMinor)
        throw wrong("amountMinor", `Only ${moneyText(replaces.owedMinor, currency)} is owed for the failed refund.`);
      const isSurplus = typed.replaces === SURPLUS;
      if (isSurplus && amountMinor > extraMinor)
        throw wrong("amountMinor", `The buyer paid only ${moneyText(extraMinor, currency)} extra.`);
      const purpose = { replaces: isSurplus ? SURPLUS : (replaces?.id ?? null) };
      const how = paidFrom ? { byHand: { paidFrom: paidFrom as PaidFrom, reference } } : {};
      return {
        confirm: {
          facts: [
            ["Refund", sum],
            ["Replaces the failed refund of", replaces && moneyText(replaces.amountMinor, currency)],
            ["It may pay twice", replaces && amountMinor > replaces.certainMinor && doubtAbout(replaces, currency)],
            [
              "Extra payment still to return",
              extraMinor > 0 && moneyText(extraMinor - (isSurplus ? amountMinor : 0), currency),
            ],
            ["Refunded already, or on its way", backMinor > 0 && moneyText(backMinor, currency)],
            ["Left of the payment afterwards", moneyText(refundableMinor - amountMinor, currency)],
            ["Paid back from", paidFrom && [words(paidFrom), ", ", code(reference)]],
            ["Reason", userText(reason)],
          ],
          button: paidFrom ? `Record a refund of ${sum}` : `Refund ${sum}`,
          warning: paidFrom ? "This records money that you have paid back." : "A refund can't be taken back.",
        },
        async run(by, key) {
          const made = await visit.library.refunds.create(
            { key, paymentId: payment.id, amountMinor, reason, ...purpose, ...how },
            by,
          );
          if (refunds.some(({ id }) => id === made.id))
            return done(`A refund of ${sum} with this reference was recorded before, so nothing was added.`, false);
          if (made.status === "failed") return done(`The refund of ${sum} failed. ${made.failureReason ?? ""}`, false);
          return done(
            made.status === "pending"
              ? `A refund of ${sum} was asked for. Its status is below.`
              : `${sum} was refunded.`,
          );
        },
      };
    },
  };
};

function whatShips({ status, kind }: Order, method: string, gapMinor: number): string {
  if (status !== "pending" || kind === "top_up") return "Nothing more ships.";
  if (gapMinor <= 0) return "The order is then paid, and goes on to be confirmed and shipped.";
  return method === "cash_on_delivery"
    ? "Cash is taken at the door, so the order is confirmed and the shop is told to ship, although the rest is still owed."
    : "Nothing ships until the rest is paid.";
}

const RECORDED_ELSEWHERE = `
  select order_id as id from paidonce.payments where reference_key = $1 and mode = $2 and reversed_at is null and order_id <> $3`;

const recordPayment: Action = async ({ engine, library, id }) => {
  const order = await library.orders.get(id);
  const { currency, outstandingMinor } = order;
  const methods = ["bank_transfer", "cash_on_delivery"];
  const banks = Object.entries(engine.settings.banks).flatMap(([name, bank]) =>
    bank.currency === currency ? name : [],
  );
  const bankField: Field = { name: "bank", label: "Bank, for a transfer", choices: banks.map((name) => [name, name]) };
  return {
    ...aboutOrder(order),
    title: "Record a payment",
    fields: [
      { name: "method", label: "Paid by", choices: methods.map((method) => [method, words(method)]) },
      amountField(currency, outstandingMinor, `${moneyText(outstandingMinor, currency)} is outstanding.`),
      { name: "reference", label: "Reference", hint: "From the bank statement or the courier. Each is recorded once." },
      {
        name: "valueDate",
        label: "Value date",
        type: "date",
        optional: true,
        hint: "The day on which it arrived, if not today.",
      },
      ...(banks.length > 1 ? [bankField] : []),
    ],
    async read(typed) {
      const { method = "", reference = "", valueDate } = typed;
      const [other] = await engine.db.query<{ id: string }>(RECORDED_ELSEWHERE, [
        referenceKey(reference),
        order.mode,
        id,
      ]);
      if (other) {
        const name = orderName(await library.orders.get(other.id));
        throw wrong(
          "reference",
          `It is recorded on order ${name}. Reverse it there, or give each part of a shared transfer its own reference.`,
        );
      }
      const bank = method === "bank_transfer" ? (typed.bank ?? banks[0]) : undefined;
      const amountMinor = amountOf(typed, currency);
      const sum = moneyText(amountMinor, currency);
      const gapMinor = outstandingMinor - amountMinor;
      return {
        confirm: {
          facts: [
            ["Received", sum],
            ["Paid by", words(method)],
            ["Reference", code(reference)],
            ["Value date", valueDate],
            ["Bank", bank],
            [gapMinor < 0 ? "More than is owed by" : "Outstanding afterwards", moneyText(Math.abs(gapMinor), currency)],
          ],
          button: `Record ${sum}`,
          warning: `This counts as money on your word. ${whatShips(order, method, gapMinor)}`,
        },
        async run(by) {
          const recorded = await library.payments.record(
            id,
            { method: method as PaymentInput["method"], amountMinor, reference, valueDate, bank },
            by,
          );
          if (order.payments.some((payment) => payment.id === recorded.id))
            return done(`A payment of ${sum} with this reference was recorded before, so nothing was added.`, false);
          return done(`A payment of ${sum} was recorded.`);
        },
      };
    },
  };
};

const reverse: Action = async ({ library, id }) => {
  const payment = await library.payments.get(id);
  const sum = moneyText(payment.amountMinor, payment.currency);
  return {
    ...aboutPayment(payment),
    title: "Reverse a payment",
    fields: [{ name: "reason", label: "Reason", hint: "For a payment that was recorded by mistake." }],
    read: ({ reason = "" }) => ({
      confirm: {
        facts: [["Reason", userText(reason)]],
        button: `Reverse ${sum}`,
        warning: "The payment stops counting towards its order. No money is sent to anyone.",
      },
      run: (by) => library.payments.reverse(id, { reason }, by).then(() => done(`The payment of ${sum} was reversed.`)),
    }),
  };
};

const capture: Action = async ({ engine, library, id }) => {
  const order = await library.orders.get(id);
  const { currency, reservedMinor } = order;
  const reserved = moneyText(reservedMinor, currency);
  const account = order.attempts.find(({ reservation }) => reservation?.status === "held")?.account;
  const choices: Field["choices"] = [["release", "Release it to the buyer"]];
  if (account && engine.accounts.find(account)?.adapter.reservations?.severalCaptures)
    choices.push(["keep", "Keep it reserved for a later invoice"]);
  return {
    ...aboutOrder(order),
    title: "Capture a reservation",
    fields: [
      amountField(currency, reservedMinor, `${reserved} is reserved.`),
      { name: "rest", label: "Any rest", choices },
    ],
    read(typed) {
      const amountMinor = amountOf(typed, currency);
      if (amountMinor > reservedMinor) throw wrong("amountMinor", `Only ${reserved} is reserved.`);
      const sum = moneyText(amountMinor, currency);
      const final = typed.rest === "release";
      return {
        confirm: {
          facts: [
            ["Capture", sum],
            [final ? "Released" : "Still reserved", moneyText(reservedMinor - amountMinor, currency)],
          ],
          button: `Capture ${sum}`,
          warning: "The buyer is charged now.",
        },
        async run(by, key) {
          const { status, failureReason } = await library.orders.capture(id, { key, amountMinor, final }, by);
          if (status === "failed") return done(`The capture of ${sum} failed. ${failureReason ?? ""}`, false);
          return done(
            status === "pending" ? `A capture of ${sum} was asked for. Its status is below.` : `${sum} was captured.`,
          );
        },
      };
    },
  };
};

const release: Action = async ({ library, id }) => {
  const order = await library.orders.get(id);
  const sum = moneyText(order.reservedMinor, order.currency);
  return {
    ...aboutOrder(order),
    title: "Release a reservation",
    read: () => ({
      confirm: {
        facts: [["Release", sum]],
        button: `Release ${sum}`,
        warning: "Released money can't be captured later.",
      },
      run: (by) => library.orders.release(id, by).then(() => done(`The release of ${sum} was asked for.`)),
    }),
  };
};

const cancel: Action = async ({ library, id }) => {
  const order = await library.orders.get(id);
  const released = order.reservedMinor > 0 && moneyText(order.reservedMinor, order.currency);
  return {
    ...aboutOrder(order),
    title: "Cancel an order",
    fields: [{ name: "reason", label: "Reason", optional: true }],
    read: ({ reason }) => ({
      confirm: {
        facts: [
          ["Order", userText(orderName(order))],
          ["Released to the buyer", released],
          ["Reason", userText(reason)],
        ],
        button: "Cancel the order",
        warning: "Its pay link stops taking money.",
      },
      run: (by) => library.orders.cancel(id, { reason }, by).then(() => done("The order was cancelled.")),
    }),
  };
};

const confirm: Action = async ({ library, id }) => {
  const order = await library.orders.get(id);
  const hint = "Why it may ship before it is paid, such as cash on delivery or net 30.";
  return {
    ...aboutOrder(order),
    title: "Confirm an order",
    fields: order.covered ? [] : [{ name: "terms", label: "Terms", hint }],
    read: ({ terms }) => ({
      confirm: {
        facts: [
          ["Outstanding", moneyText(order.outstandingMinor, order.currency)],
          ["Terms", userText(terms)],
        ],
        button: "Confirm the order",
        warning: "The shop is told to ship.",
      },
      run: (by) => library.orders.confirm(id, { terms }, by).then(() => done("The order was confirmed.")),
    }),
  };
};

export const MONEY_ACTIONS = { refund, record: recordPayment, reverse, capture, release, cancel, confirm };
