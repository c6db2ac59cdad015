import { MEMBERSHIP_STATUSES } from "../../../core/shapes/enums.ts";
import type { Membership } from "../../../core/shapes/memberships.ts";
import { offer } from "../actions/action.ts";
import { money, when, words } from "../format.ts";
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

const price = ({ amountMinor, currency, interval }: Membership): Content => [
  money(amountMinor, currency),
  ` a ${interval}`,
];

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
  const membership = await visit.library.memberships.get(visit.id);
  const { id, customerId, period, renewsAt, endReason } = membership;
  const name = membership.description ?? membership.entitlement;
  const billing = facts([
    ["Price", price(membership)],
    ["This period", period && [when(visit, period.startsAt), " to ", when(visit, period.endsAt)]],
    ["Its order", orderLink(visit, period?.orderId ?? null)],
    ["Renews", when(visit, renewsAt)],
    ["Paid by", membership.cardId ? "A saved card" : "A pay link each period"],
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
      offer(visit, "end-membership", id, "Cancel membership"),
    ],
    content: split([card("Billing", billing), await actionsCard(visit, id)], card("Details", details)),
  };
};
