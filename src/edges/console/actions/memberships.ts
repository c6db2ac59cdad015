import type { PlanChangeInput } from "../../../billing/memberships/plan-changes.ts";
import { INTERVALS } from "../../../core/shapes/enums.ts";
import type { Membership } from "../../../core/shapes/memberships.ts";
import { moneyText, priceText, when, words } from "../format.ts";
import { type Fact, userText } from "../parts.ts";
import type { Visit } from "../visit.ts";
import { type Action, amountField, amountOf, done, type Form, wrong } from "./action.ts";

interface Standing extends Membership {
  about: Pick<Form, "lead" | "back">;
  price: string;
  /** What the present period still asks for. */
  owed: string | false;
  /** Whether paid or free time is left. */
  hasTimeLeft: boolean;
}

export async function standingOf({ library, id, now }: Visit): Promise<Standing> {
  const membership = await library.memberships.get(id);
  const { period, currency, entitlement, description, customerId } = membership;
  const order = period?.orderId ? await library.orders.get(period.orderId) : null;
  const price = priceText(membership, currency);
  const isCovered = order?.status !== "pending" && order?.status !== "cancelled";
  return {
    ...membership,
    about: {
      lead: [userText(description ?? entitlement), " for ", userText(customerId), `, ${price}`],
      back: `/memberships/${id}`,
    },
    price,
    owed: order?.status === "pending" && moneyText(order.outstandingMinor, currency),
    hasTimeLeft: isCovered && period !== null && Date.parse(period.endsAt) > now,
  };
}

/** When access ends if nothing more is billed. A grace is no paid time, so it ends at once. */
function stoppingFacts(visit: Visit, { owed, hasTimeLeft, period }: Standing, atOnce = false): Fact[] {
  return [
    ["Access ends", hasTimeLeft && !atOnce ? when(visit, period?.endsAt ?? null) : "Now"],
    ["No longer asked for", owed],
  ];
}

const end: Action = async (visit) => {
  const membership = await standingOf(visit);
  const choices: [string, string][] = [["now", "Now, with no refund"]];
  if (membership.hasTimeLeft) choices.unshift(["period_end", "When the paid period runs out"]);
  return {
    ...membership.about,
    title: "Cancel a membership",
    fields: [{ name: "when", label: "It ends", choices }],
    read: (typed) => {
      const isNow = typed.when === "now";
      return {
        confirm: {
          facts: stoppingFacts(visit, membership, isNow),
          button: isNow ? "End it now" : "Cancel the membership",
          warning: isNow
            ? "It ends for good, and nothing is refunded."
            : "It will not renew. Until it ends, it can be resumed.",
        },
        async run(by) {
          const { status } = await visit.library.memberships.cancel(
            visit.id,
            { when: isNow ? "now" : "period_end" },
            by,
          );
          return done(status === "ended" ? "The membership has ended." : "The membership will end with its period.");
        },
      };
    },
  };
};

const pause: Action = async (visit) => {
  const membership = await standingOf(visit);
  return {
    ...membership.about,
    title: "Pause a membership",
    read: () => ({
      confirm: {
        facts: stoppingFacts(visit, membership),
        button: membership.hasTimeLeft ? "Pause the membership" : "Pause it, and end access now",
        warning: "Nothing more is billed until it is resumed.",
      },
      run: (by) => visit.library.memberships.pause(visit.id, by).then(() => done("The membership was paused.")),
    }),
  };
};

const resume: Action = async (visit) => {
  const { about, price, hasTimeLeft, period, cardId } = await standingOf(visit);
  const billing = cardId ? "the card is charged now" : "the member is asked to pay";
  return {
    ...about,
    title: "Resume a membership",
    read: () => ({
      confirm: {
        facts: [
          ["Price", price],
          ["It renews", hasTimeLeft && when(visit, period?.endsAt ?? null)],
        ],
        button: `Resume at ${price}`,
        warning: hasTimeLeft
          ? "Nothing is charged now."
          : `No paid time is left, so a new period starts and ${billing}.`,
        token: String(hasTimeLeft),
      },
      async run(by) {
        const { status } = await visit.library.memberships.resume(visit.id, by);
        const isUnpaid = status === "pending" || status === "past_due";
        return done(
          `The membership was resumed${isUnpaid ? ", but its period is not paid, so it gives no access yet" : ""}.`,
          !isUnpaid,
        );
      },
    }),
  };
};

const changePrice: Action = async (visit) => {
  const { about, price, amountMinor: wasMinor, currency, quantity, owed } = await standingOf(visit);
  const unpaid = owed && `The present period still asks for ${owed}. To change that too, change the plan from now.`;
  return {
    ...about,
    title: "Change the price",
    fields: [amountField(currency, wasMinor, `${quantity > 1 ? "For each seat, from" : "From"} the next period.`)],
    read(typed) {
      const amountMinor = amountOf(typed, currency);
      const sum = moneyText(amountMinor, currency);
      return {
        confirm: {
          facts: [["Now", price]],
          button: `Change it to ${sum}`,
          warning: `The member is charged the new price from the next period. ${unpaid || ""}`,
        },
        async run(by) {
          await visit.library.memberships.changePrice(visit.id, { amountMinor }, by);
          return done(
            `The price is ${sum} from the next period.${owed ? ` The present one still asks for ${owed}.` : ""}`,
          );
        },
      };
    },
  };
};

const changePlan: Action = async (visit) => {
  const { library, id } = visit;
  const { about, price, currency, ...plan } = await standingOf(visit);
  const sum = (amountMinor: number): string => moneyText(amountMinor, currency);
  return {
    ...about,
    title: "Change the plan",
    fields: [
      amountField(currency, plan.amountMinor, "For one seat."),
      { name: "quantity", label: "Seats", value: String(plan.quantity) },
      {
        name: "interval",
        label: "Billed by the",
        value: plan.interval,
        choices: INTERVALS.map((each) => [each, words(each)]),
      },
      { name: "entitlement", label: "Gives access to", value: plan.entitlement },
      {
        name: "when",
        label: "From",
        choices: [
          ["period_end", "The next period"],
          ["now", "Now, prorated"],
        ],
      },
    ],
    async read(typed) {
      if (!/^[1-9]\d*$/.test(typed.quantity ?? "")) throw wrong("quantity", "Type a whole number.");
      const amountMinor = amountOf(typed, currency);
      const { interval, entitlement, when: from } = typed as Pick<PlanChangeInput, "interval" | "entitlement" | "when">;
      // Naming the same price again would end an introductory one.
      const asked = {
        interval,
        entitlement,
        when: from,
        quantity: Number(typed.quantity),
        ...(amountMinor !== plan.amountMinor && { amountMinor }),
      };
      const preview = await library.memberships.preview(id, asked);
      const { dueNowMinor, creditMinor, nextChargeMinor, renewsAt, quote } = preview;
      const paying = plan.cardId ? "The card is charged now" : "The member must pay its link";
      return {
        confirm: {
          facts: [
            ["Now", price],
            ["Afterwards", priceText(preview.plan, currency)],
            ["Credit for later periods", creditMinor > 0 && sum(creditMinor)],
            ["Next renewal", nextChargeMinor !== null && [sum(nextChargeMinor), " on ", when(visit, renewsAt)]],
          ],
          button: dueNowMinor > 0 ? `Change it for ${sum(dueNowMinor)}` : "Change the plan",
          warning:
            dueNowMinor > 0 ? `${paying}, and access changes only once that is paid.` : "Nothing is charged now.",
        },
        async run(by, key) {
          const { payUrl } = await library.memberships.change(id, { ...asked, key, quote }, by);
          if (payUrl && dueNowMinor > 0)
            return done(`The change waits for ${sum(dueNowMinor)} to be paid. Its pay link is below.`, false);
          return done(from === "now" ? "The plan was changed." : "The plan changes with the next period.");
        },
      };
    },
  };
};

export const MEMBERSHIP_ACTIONS = {
  "end-membership": end,
  "pause-membership": pause,
  "resume-membership": resume,
  "change-price": changePrice,
  "change-plan": changePlan,
};
