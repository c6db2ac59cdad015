import { previewErasure } from "../../../backoffice/privacy/erase.ts";
import { PaidonceError } from "../../../platform/errors.ts";
import { cardText, counted } from "../format.ts";
import { userText } from "../parts.ts";
import { customerPath } from "../visit.ts";
import { type Action, done, wrong } from "./action.ts";
import { orderName } from "./money.ts";
import { NOTE_FIELD } from "./orders.ts";

const note: Action = async ({ library, id }) => ({
  title: "Add a note",
  lead: ["On the customer ", userText(id)],
  back: customerPath(id),
  button: "Add the note",
  fields: [NOTE_FIELD],
  read: ({ text = "" }) => ({
    run: (by) => library.customers.note(id, { text }, by).then(() => done("The note was added.")),
  }),
});

const edit: Action = async ({ library, id }) => {
  const was = await library.customers.get(id);
  const labels = { name: "Name", email: "Email", address: "Address", taxId: "Tax id" } as const;
  const names = Object.keys(labels) as (keyof typeof labels)[];
  return {
    title: "Change their details",
    lead: ["Later mail and invoices for ", userText(id), " follow these. Invoices that are issued stay as they are."],
    back: customerPath(id),
    button: "Save",
    fields: names.map((name) => ({
      name,
      label: labels[name],
      optional: true,
      value: was[name] ?? undefined,
      type: name === "address" ? "lines" : undefined,
    })),
    read: (typed) => ({
      async run(by) {
        const given = names.map((name) => [name, typed[name]?.replaceAll("\r\n", "\n") ?? null] as const);
        await library.customers.update(
          id,
          Object.fromEntries(given.filter(([name, value]) => value !== was[name])),
          by,
        );
        return done("Their details were saved.");
      },
    }),
  };
};

const removeCard: Action = async ({ library, id, query }) => {
  const card = (await library.customers.get(id)).cards.find((each) => each.id === query.card);
  const memberships = (await library.memberships.list({ customerId: id })).data;
  const users = memberships.filter(({ cardId, status }) => cardId === query.card && status !== "ended");
  return {
    title: "Remove a card",
    lead: ["Of the customer ", userText(id)],
    back: customerPath(id),
    read() {
      if (!card) throw new PaidonceError("not_found", "This card has been removed already.");
      const name = cardText(card);
      return {
        confirm: {
          facts: [
            ["Card", userText(name)],
            [
              "It pays for",
              users.length > 0 &&
                userText(users.map(({ description, entitlement }) => description ?? entitlement).join(", ")),
            ],
          ],
          button: `Remove ${name}`,
          warning: `It can't be charged again.${users.length > 0 ? " The membership goes on, and each renewal then needs its pay link." : ""}`,
        },
        run: (by) => library.customers.removeCard(id, card.id, by).then(() => done(`${name} was removed.`)),
      };
    },
  };
};

/** By the customer's id or, for a guest, by their email. */
const erase: Action = async ({ library, engine, id, query: { email } }) => {
  const who = email ?? id;
  const input = email ? { email } : { customerId: id };
  const nameOf = async (id: string): Promise<string> =>
    id.startsWith("ord_") ? `Order ${orderName(await library.orders.get(id))}` : "Their membership";
  return {
    title: "Erase personal data",
    lead: [email ? "Of all that has the address " : "Of the customer ", userText(who)],
    back: email ? "/orders" : customerPath(id),
    fields: [
      {
        name: "who",
        label: `Type ${email ? "the address" : "their id"}`,
        hint: "This makes sure of whose data it is.",
      },
    ],
    async read(typed) {
      if (typed.who?.toLowerCase() !== who.toLowerCase()) throw wrong("who", "This is not the same.");
      const { orders, cards, obstacles } = await previewErasure(engine, input);
      const reasons = await Array.fromAsync(
        obstacles.slice(0, 10),
        async ({ field, message }) => `${await nameOf(field)} ${message.replace(/the open case \w+/, "an open case")}.`,
      );
      if (reasons.length > 0) throw new PaidonceError("data_in_use", `The data is still needed. ${reasons.join(" ")}`);
      return {
        confirm: {
          facts: [
            ["Whose", userText(who)],
            ["It covers", `${counted(orders, "order")} and ${counted(cards, "card")}`],
          ],
          button: "Erase for good",
          warning:
            "Their details, notes and cards go, and their unpaid orders are cancelled. Sums, references and invoices stay. It can't be undone.",
        },
        async run(by) {
          const { orders, cards, invoicesKept, otherCustomerIds } = await library.customers.erase(input, by);
          const kept = invoicesKept > 0 ? ` Kept ${counted(invoicesKept, "invoice")}, as the law asks.` : "";
          const others =
            otherCustomerIds.length > 0
              ? ` The address was also used by the customer ${otherCustomerIds.join(", ")}.`
              : "";
          return done(
            `Erased the personal data of ${counted(orders, "order")} and ${counted(cards, "card")}.${kept}${others}`,
            others === "",
          );
        },
      };
    },
  };
};

export const CUSTOMER_ACTIONS = { "customer-note": note, "edit-customer": edit, "remove-card": removeCard, erase };
