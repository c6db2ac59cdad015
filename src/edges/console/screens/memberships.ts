import { MEMBERSHIP_STATUSES } from "../../../core/shapes/enums.ts";
import type { Membership } from "../../../core/shapes/memberships.ts";
import { offer } from "../actions/action.ts";
import { standingOf } from "../actions/memberships.ts";
import { cardText, money, priceText, when, words } from "../format.ts";
import {
  badge,
  type Column,
  card,
  code,
  facts,
  link,
  listing,
  orderLink,
  split,
  status,
  statusTabs,
  userText,
} from "../parts.ts";
import { type Content, customerPath, filtersOf, type Show, type Visit } from "../visit.ts";
import { actionsCard } from "./timeline.ts";

const price = (membership: Membership): string => priceText(membership, membership.currency);

const statusBadges = ({ status: state, cancelAtPeriodEnd }: Membership): Content => [
  status(state),
  cancelAtPeriodEnd && state !== "ended" && [" ", badge("Ending")],
];

export function membershipColumns(visit: Visit): Column<Membership>[] {
  return [
    [
      "Membership",
      ({ id, description, entitlement }) => link(visit, `/memberships/${id}`, userText(description ?? entitlement)),
    ],
    ["Customer", ({ customerId }) => link(visit, customerPath(customerId), userText(customerId))],
    ["Status", statusBadges],
    ["Price", price, "end"],
    ["Renews", ({ renewsAt }) => when(visit, renewsAt)],
  ];
}

export const membershipsScreen: Show = async (visit) => ({
  title: "Memberships",
  content: listing(visit, await visit.library.memberships.list(filtersOf(visit, "status")), {
    noun: "memberships",
    columns: membershipColumns(visit),
    whenNone: "A membership bills a customer each week, month or year. The shop creates them.",
    filters: statusTabs(visit, MEMBERSHIP_STATUSES),
  }),
});

export const membershipScreen: Show = async (visit) => {
  const membership = await standingOf(visit);
  const { id, customerId, cardId, currency, period, renewsAt, endReason } = membership;
  const { intro, creditMinor, nextChargeMinor, scheduledChange, pendingChange } = membership;
  const saved = (await visit.library.customers.get(customerId)).cards.find((each) => each.id === cardId);
  const name = membership.description ?? membership.entitlement;
  const billing = facts([
    ["Owed for this period", membership.owed],
    ["Price", price(membership)],
    [
      "Introductory price",
      intro && [money(intro.amountMinor, currency), ` a seat. Periods left at it: ${intro.periods}`],
    ],
    ["From the next period", scheduledChange && priceText(scheduledChange, currency)],
    [
      "Once paid for",
      pendingChange && [
        priceText(pendingChange.plan, currency),
        ", when ",
        money(pendingChange.dueMinor, currency),
        " is paid",
      ],
    ],
    ["Credit", creditMinor !== 0 && money(creditMinor, currency)],
    ["This period", period && [when(visit, period.startsAt), " to ", when(visit, period.endsAt)]],
    ["Its order", orderLink(visit, period?.orderId ?? null)],
    ["Renews", nextChargeMinor !== null && [when(visit, renewsAt), ", for ", money(nextChargeMinor, currency)]],
    [
      "Paid by",
      saved ? userText(cardText(saved)) : `A pay link each period${cardId ? ", as its card was removed" : ""}`,
    ],
    ["Next try of the card", when(visit, membership.nextTryAt)],
    ["Pay link", code(membership.payUrl)],
    ["Ended", endReason && [when(visit, membership.endedAt), ` (${words(endReason).toLowerCase()})`]],
  ]);
  const details = facts([
    ["Customer", link(visit, customerPath(customerId), userText(customerId))],
    ["Gives access to", userText(membership.entitlement)],
    ["Started", when(visit, membership.startsAt)],
    ["Membership id", code(id)],
    ["Key", code(membership.key)],
  ]);
  return {
    title: `Membership ${name}`,
    heading: [userText(name), statusBadges(membership)],
    section: "/memberships",
    buttons: membership.status !== "ended" && [
      renewsAt
        ? offer(visit, "pause-membership", id, "Pause")
        : offer(visit, "resume-membership", id, "Resume", { first: true }),
      offer(visit, "change-price", id, "Change the price"),
      offer(visit, "change-plan", id, "Change the plan"),
      offer(visit, "end-membership", id, "Cancel membership"),
    ],
    content: split([card("Billing", billing), await actionsCard(visit, id)], card("Details", details)),
  };
};
