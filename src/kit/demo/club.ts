import type { Membership } from "../../core/shapes/memberships.ts";
import { MINUTE } from "../../platform/time.ts";
import type { Sandbox } from "../testing/sandbox.ts";
import { VISITOR } from "./shop.ts";

const BASIC = { amountMinor: 900, entitlement: "basic", description: "Club" };
const PRO = { amountMinor: 2900, entitlement: "pro", description: "Club Pro" };

/** The visitor's latest membership. */
export async function membershipOf({ payments }: Sandbox): Promise<Membership | undefined> {
  return (await payments.memberships.list({ customerId: VISITOR.id, limit: 1 })).data[0];
}

/** A button beside the club. `act` gives the address to go on to, if that is not the home page. */
interface ClubAction {
  label: string;
  fits(membership: Membership | undefined): boolean;
  act(sandbox: Sandbox, membership: Membership, returnUrl: string): Promise<string | null>;
}

const isOn = (membership: Membership | undefined): membership is Membership =>
  membership !== undefined && membership.status !== "ended";

function move(label: string, plan: typeof BASIC): ClubAction {
  return {
    label,
    fits: (membership) => membership?.status === "active" && membership.entitlement !== plan.entitlement,
    act: async ({ payments, clock }, { id }) =>
      (await payments.memberships.change(id, { ...plan, key: String(clock.now()), when: "now" })).payUrl,
  };
}

export const CLUB_ACTIONS: Record<string, ClubAction> = {
  join: {
    label: "Join for 9.00 USD a month",
    fits: (membership) => !isOn(membership),
    async act({ payments }, last: Membership | undefined, returnUrl) {
      const terms = { ...BASIC, currency: "USD", interval: "month", taxPercent: "20", returnUrl } as const;
      const { id: customerId, email } = VISITOR;
      return (await payments.memberships.create({ ...terms, key: `after ${last?.id}`, customerId, email })).payUrl;
    },
  },
  account: {
    label: "Open your member's page",
    fits: (membership) => membership !== undefined,
    act: async ({ payments }, _, returnUrl) => (await payments.customers.link(VISITOR.id, { returnUrl })).url,
  },
  upgrade: move("Upgrade to 29.00 USD", PRO),
  downgrade: move("Go back to 9.00 USD", BASIC),
  renew: {
    label: "Skip to the period's end",
    fits: (membership) => membership?.status === "active",
    async act({ clock }, { period }) {
      clock.advance(Math.max(Date.parse(period?.endsAt ?? "") - clock.now(), 0) + MINUTE);
      return null;
    },
  },
};
