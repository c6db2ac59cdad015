import type { Acting } from "../../../core/records/acting.ts";
import { counted, moneyText } from "../format.ts";
import { statusWord, userText } from "../parts.ts";
import { customerPath, type Visit } from "../visit.ts";
import { type Action, amountField, amountOf, done, type Form } from "./action.ts";
import { MONEY_ACTIONS } from "./money.ts";
import type { Outcome } from "./once.ts";
import { remedy } from "./remedy.ts";
import { STATEMENT_ACTIONS } from "./statements.ts";
import { writeOff } from "./transfers.ts";

/** An action that asks nothing and moves no money. */
function simple(
  title: string,
  lead: string,
  back: (visit: Visit) => string,
  run: (visit: Visit, by: Acting) => Promise<Outcome>,
): Action {
  return async (visit) => ({
    title,
    lead,
    button: title,
    back: back(visit),
    read: () => ({ run: (by) => run(visit, by) }),
  });
}

const at =
  (section: string) =>
  ({ id }: Visit): string =>
    `/${section}/${encodeURIComponent(id)}`;

async function aboutMembership(
  visit: Visit,
): Promise<Pick<Form, "lead" | "back"> & { price: string; priceMinor: number; currency: string }> {
  const { entitlement, customerId, amountMinor, currency, interval } = await visit.library.memberships.get(visit.id);
  const price = `${moneyText(amountMinor, currency)} a ${interval}`;
  const lead = [userText(entitlement), " for ", userText(customerId), `, ${price}`];
  return { lead, back: at("memberships")(visit), price, priceMinor: amountMinor, currency };
}

const endMembership: Action = async (visit) => ({
  ...(await aboutMembership(visit)),
  title: "Cancel a membership",
  button: "Cancel the membership",
  fields: [
    {
      name: "when",
      label: "It ends",
      choices: [
        ["period_end", "When the paid period runs out"],
        ["now", "Now, with no refund"],
      ],
    },
  ],
  read: ({ when }) => ({
    async run(by) {
      const { status } = await visit.library.memberships.cancel(
        visit.id,
        { when: when === "now" ? when : "period_end" },
        by,
      );
      return done(status === "ended" ? "The membership has ended." : "The membership will end with its period.");
    },
  }),
});

const resumeMembership: Action = async (visit) => {
  const about = await aboutMembership(visit);
  const warning = "If the paid time has run out, a new period starts and the card is charged now.";
  return {
    ...about,
    title: "Resume a membership",
    read: () => ({
      confirm: { facts: [["Price", about.price]], button: `Resume at ${about.price}`, warning },
      run: (by) => visit.library.memberships.resume(visit.id, by).then(() => done("The membership was resumed.")),
    }),
  };
};

const changePrice: Action = async (visit) => {
  const { price, priceMinor, currency, ...about } = await aboutMembership(visit);
  return {
    ...about,
    title: "Change the price",
    fields: [amountField(currency, priceMinor, "From the next period.")],
    read(typed) {
      const amountMinor = amountOf(typed, currency);
      const sum = moneyText(amountMinor, currency);
      const warning = "The member is charged the new price from the next period.";
      return {
        confirm: { facts: [["Now", price]], button: `Change it to ${sum}`, warning },
        run: (by) =>
          visit.library.memberships
            .changePrice(visit.id, { amountMinor }, by)
            .then(() => done(`The price is now ${sum}.`)),
      };
    },
  };
};

/** Every action, by its name in `/console/do/<name>?id=…`. */
export const ACTIONS: Record<string, Action> = {
  ...MONEY_ACTIONS,
  ...STATEMENT_ACTIONS,
  "write-off": writeOff,
  remedy,
  "end-membership": endMembership,
  "resume-membership": resumeMembership,
  "change-price": changePrice,
  "pause-membership": simple(
    "Pause the membership",
    "Nothing more is billed until it is resumed.",
    at("memberships"),
    ({ library, id }, by) => library.memberships.pause(id, by).then(() => done("The membership was paused.")),
  ),
  "remove-card": simple(
    "Remove the card",
    "It can't be charged again, also by a membership that uses it.",
    ({ id }) => customerPath(id),
    ({ library, id, query }, by) =>
      library.customers.removeCard(id, query.card ?? "", by).then(() => done("The card was removed.")),
  ),
  refresh: simple("Ask the provider", "It looks up the order's open checkouts.", at("orders"), ({ library, id }, by) =>
    library.orders.refresh(id, by).then(({ status }) => done(`The order is ${status}.`, status !== "pending")),
  ),
  replay: simple(
    "Replay the event",
    "It is looked up and applied again.",
    at("events"),
    async ({ library, id }, by) => {
      const { status } = await library.events.replay(id, by);
      const text = `The event was replayed. Its status is now "${statusWord(status)}".`;
      return done(text, status !== "failed" && status !== "received");
    },
  ),
  "replay-failed": simple(
    "Replay every failed event",
    "Each is looked up and applied again.",
    () => "/events?status=failed",
    async ({ library }, by) => {
      const { replayed } = await library.events.replayFailed({ notices: false }, by);
      return done(`Replayed ${counted(replayed, "event")}. Any that failed again are below.`);
    },
  ),
  resend: simple(
    "Resend the notice",
    "It goes under the same id.",
    () => "/notices",
    async ({ library, id }, by) => {
      const { status } = await library.notices.resend(id, by);
      return done(
        status === "pending" ? "The notice is being sent again." : `The notice is ${status}, so it was left alone.`,
      );
    },
  ),
  reconcile: simple(
    "Reconcile now",
    "Our books are compared with each provider's.",
    () => "/reconciliations",
    async ({ library }, by) => {
      const runs = await library.reconcile({}, by);
      const failed = runs.filter(({ status }) => status === "failed").length;
      return done(
        `Reconciled ${counted(runs.length - failed, "account")}${failed ? `, and ${failed} failed` : ""}.`,
        failed === 0,
      );
    },
  ),
};
