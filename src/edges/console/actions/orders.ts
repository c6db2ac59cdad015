import { sendsMail } from "../../../flows/mail/on-request.ts";
import { isCurrency } from "../../../platform/money/currencies.ts";
import type { Field } from "../fields.ts";
import { moneyText } from "../format.ts";
import { userText } from "../parts.ts";
import { type Action, amountField, amountOf, done, wrong } from "./action.ts";
import { aboutOrder } from "./money.ts";

const request: Action = async ({ engine, library, query }) => {
  const [latest] = (await library.orders.list({ limit: 1 })).data;
  const mails = await sendsMail(engine, "paymentRequest");
  const emailHint = mails ? "The link is mailed here." : "The shop sends no mail, so pass the link on yourself.";
  return {
    title: "Request a payment",
    lead: "This makes an order with a pay link of its own.",
    back: "/orders",
    fields: [
      { name: "amountMinor", label: "Amount", type: "amount" },
      { name: "currency", label: "Currency", value: latest?.currency, hint: "Its three letters, such as USD." },
      { name: "description", label: "What it is for", hint: "The buyer sees this." },
      { name: "email", label: "Buyer's email", optional: true, value: query.email, hint: emailHint },
      { name: "reference", label: "Reference", optional: true },
    ],
    read(typed) {
      const { description, email, reference } = typed;
      const currency = String(typed.currency).toUpperCase();
      if (!isCurrency(currency)) throw wrong("currency", "There is no such currency.");
      const amountMinor = amountOf(typed, currency);
      const sum = moneyText(amountMinor, currency);
      return {
        confirm: {
          facts: [
            ["Amount", sum],
            ["For", userText(description)],
            ["Buyer", userText(email)],
          ],
          button: `Request ${sum}`,
          warning: `${email && mails ? "The buyer is mailed the link." : "No mail is sent."} Once it is paid, the shop hears of it as of any order.`,
        },
        async run(by, key) {
          const customer = { id: query.customerId, email };
          const metadata = { requestedBy: by.actor };
          const { id } = await library.orders.create({
            key,
            amountMinor,
            currency,
            description,
            reference,
            customer,
            metadata,
          });
          const isMailed = email && mails && (await library.orders.mail(id, { key, message: "paymentRequest" }, by));
          return {
            ...done(`The request was made. ${isMailed ? "Its link is being mailed." : "Its pay link is below."}`),
            path: `/orders/${id}`,
          };
        },
      };
    },
  };
};

function mail(message: "receipt" | "paymentRequest", what: string): Action {
  return async ({ library, id }) => ({
    ...aboutOrder(await library.orders.get(id)),
    title: `Mail the ${what}`,
    button: `Mail the ${what}`,
    read: () => ({
      run: ({ actor }, key) =>
        library.orders.mail(id, { key, message }, { actor }).then(() => done(`The ${what} is being mailed.`)),
    }),
  });
}

const amend: Action = async ({ library, id }) => {
  const order = await library.orders.get(id);
  const { currency, lines } = order;
  const heldMinor = order.paidMinor - order.refundedMinor - order.refundPendingMinor;
  const sum = (amountMinor: number): string => moneyText(amountMinor, currency);
  const fields: Field[] = [
    amountField(currency, order.amountMinor, lines.length > 0 ? "Its items stay as they are." : "The new total."),
    { name: "description", label: "Description", optional: true, value: order.description ?? undefined },
  ];
  return {
    ...aboutOrder(order),
    title: "Amend an order",
    fields,
    read(typed) {
      const amountMinor = amountOf(typed, currency);
      const gapMinor = amountMinor - heldMinor;
      return {
        confirm: {
          facts: [
            ["It was for", sum(order.amountMinor)],
            ["Paid so far", heldMinor > 0 && sum(heldMinor)],
            [gapMinor < 0 ? "Paid too much, which opens a case" : "Left to pay", sum(Math.abs(gapMinor))],
          ],
          button: `Change it to ${sum(amountMinor)}`,
          warning:
            gapMinor > 0
              ? "Its pay link stays the same, and asks for what is left."
              : "The order is then paid, and goes on to be confirmed and shipped.",
        },
        async run(by, key) {
          await library.orders.amend(id, { key, amountMinor, description: typed.description ?? null }, by);
          return done(`The order is now for ${sum(amountMinor)}.`);
        },
      };
    },
  };
};

export const NOTE_FIELD: Field = {
  name: "text",
  label: "Note",
  type: "lines",
  hint: "Staff see it, and the buyer does not.",
};

const note: Action = async ({ library, id }) => ({
  ...aboutOrder(await library.orders.get(id)),
  shown: undefined,
  title: "Add a note",
  button: "Add the note",
  fields: [NOTE_FIELD],
  read: ({ text = "" }) => ({
    run: ({ actor }) => library.orders.note(id, { text }, { actor }).then(() => done("The note was added.")),
  }),
});

export const ORDER_ACTIONS = {
  request,
  amend,
  note,
  "mail-receipt": mail("receipt", "receipt"),
  "mail-link": mail("paymentRequest", "pay link"),
};
