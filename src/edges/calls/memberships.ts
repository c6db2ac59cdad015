import {
  cancelMembership,
  cancelMembershipInput,
  cardChangeInput,
  changeCard,
  changePrice,
  pauseMembership,
  priceChangeInput,
  resumeMembership,
} from "../../billing/memberships/commands.ts";
import { createMembership, membershipInput } from "../../billing/memberships/create.ts";
import {
  changeMembershipPlan,
  planChangeInput,
  previewChange,
  previewInput,
} from "../../billing/memberships/plan-changes.ts";
import { getMembership, listMemberships, membershipsQuery } from "../../billing/memberships/read.ts";
import { ChangePreview, Membership } from "../../core/shapes/memberships.ts";
import { pageOf } from "../../core/shapes/parts.ts";
import { call } from "./call.ts";

/** Each of these calls is harmless to repeat. */
export const memberships = {
  /** The same key gives the same membership. Its card is charged at once, unless there is a trial or a start date. */
  create: call(createMembership, {
    name: "createMembership",
    address: "POST /v1/memberships",
    scope: "sell",
    summary: "Create a membership",
    takes: membershipInput,
    gives: Membership,
    purpose: "order",
  }),
  get: call(getMembership, {
    name: "getMembership",
    address: "GET /v1/memberships/:id",
    scope: "read",
    summary: "Read a membership",
    gives: Membership,
  }),
  list: call(listMemberships, {
    name: "listMemberships",
    address: "GET /v1/memberships",
    scope: "read",
    summary: "List or find memberships",
    takes: membershipsQuery,
    gives: pageOf(Membership),
  }),
  /** At the period's end unless `when` is `now`. An unpaid period's order is cancelled either way. */
  cancel: call(cancelMembership, {
    name: "cancelMembership",
    address: "POST /v1/memberships/:id/cancel",
    scope: "sell",
    summary: "Cancel a membership, now or at its period's end",
    takes: cancelMembershipInput,
    gives: Membership,
  }),
  /** Bills nothing more until `resume`. What was paid for runs out as usual. */
  pause: call(pauseMembership, {
    name: "pauseMembership",
    address: "POST /v1/memberships/:id/pause",
    scope: "sell",
    summary: "Stop renewing a membership for now",
    gives: Membership,
  }),
  /** Undoes a pause or a coming cancellation. If the paid time has run out, a whole new period starts now. */
  resume: call(resumeMembership, {
    name: "resumeMembership",
    address: "POST /v1/memberships/:id/resume",
    scope: "sell",
    summary: "Undo a pause or a coming cancellation",
    gives: Membership,
  }),
  /** An unpaid period is charged to the new card at once. */
  changeCard: call(changeCard, {
    name: "changeMembershipCard",
    address: "POST /v1/memberships/:id/card",
    scope: "sell",
    summary: "Change a membership's card",
    takes: cardChangeInput,
    gives: Membership,
  }),
  /**
   * Upgrades, downgrades, or changes the seats or the interval. With `now` the difference is charged at once, and the
   * plan changes when that is paid. If it could not be charged, the answer has a `pendingChange` and a `payUrl`.
   */
  change: call(changeMembershipPlan, {
    name: "changeMembershipPlan",
    address: "POST /v1/memberships/:id/change",
    scope: "sell",
    summary: "Change the plan, now or at the period's end",
    takes: planChangeInput,
    gives: Membership,
    purpose: "order",
  }),
  /** What `change` would charge and credit. It changes nothing. */
  preview: call(previewChange, {
    name: "previewMembershipChange",
    address: "POST /v1/memberships/:id/preview",
    scope: "read",
    summary: "Work out what a change of plan would cost",
    takes: previewInput,
    gives: ChangePreview,
  }),
  /** The price of a seat, from the next period. */
  changePrice: call(changePrice, {
    name: "changeMembershipPrice",
    address: "POST /v1/memberships/:id/price",
    scope: "sell",
    summary: "Change the price from the next period",
    takes: priceChangeInput,
    gives: Membership,
  }),
};
