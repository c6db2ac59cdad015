import { cancelMembershipInput, cardChangeInput, priceChangeInput } from "../../../billing/memberships/commands.ts";
import { membershipInput } from "../../../billing/memberships/create.ts";
import { membershipsQuery } from "../../../billing/memberships/read.ts";
import { NOTHING, type Route, route } from "./route.ts";

// biome-ignore format: a table, with each route's address and call kept on two lines
export const MEMBERSHIP_ROUTES: Route[] = [
  route("createMembership", "POST /v1/memberships", "sell", "Create a membership",
    [membershipInput, "Membership"], ({ memberships }, { input, by }) => memberships.create(input, by)),
  route("listMemberships", "GET /v1/memberships", "read", "List or find memberships",
    [membershipsQuery, "MembershipPage"], ({ memberships }, { input }) => memberships.list(input)),
  route("getMembership", "GET /v1/memberships/:id", "read", "Read a membership",
    [NOTHING, "Membership"], ({ memberships }, { id }) => memberships.get(id)),
  route("cancelMembership", "POST /v1/memberships/:id/cancel", "sell", "Cancel a membership, now or at its period's end",
    [cancelMembershipInput, "Membership"], ({ memberships }, { id, input, by }) => memberships.cancel(id, input, by)),
  route("pauseMembership", "POST /v1/memberships/:id/pause", "sell", "Stop renewing a membership for now",
    [NOTHING, "Membership"], ({ memberships }, { id, by }) => memberships.pause(id, by)),
  route("resumeMembership", "POST /v1/memberships/:id/resume", "sell", "Undo a pause or a coming cancellation",
    [NOTHING, "Membership"], ({ memberships }, { id, by }) => memberships.resume(id, by)),
  route("changeMembershipCard", "POST /v1/memberships/:id/card", "sell", "Change a membership's card",
    [cardChangeInput, "Membership"], ({ memberships }, { id, input, by }) => memberships.changeCard(id, input, by)),
  route("changeMembershipPrice", "POST /v1/memberships/:id/price", "sell", "Change the price from the next period",
    [priceChangeInput, "Membership"], ({ memberships }, { id, input, by }) => memberships.changePrice(id, input, by)),
];
