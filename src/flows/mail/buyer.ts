import type { Engine } from "../../core/engine/engine.ts";
import type { MemberOccasion, Occasion } from "../../core/records/mail.ts";
import { BUYER } from "../../core/settings/destinations.ts";
import type { Destination } from "../notices/deliver.ts";
import { type BuyerLetter, sendLetter } from "./letter.ts";
import { type OrderSources, orderLetter } from "./order-letters.ts";

/** What mail needs to know of invoices and memberships, which `billing` supplies. */
interface Sources extends OrderSources {
  memberLetter(engine: Engine, occasion: MemberOccasion): Promise<BuyerLetter | null>;
}

/** Email to buyers and members. Null where this process has no `email`. */
export function buyerDestination(engine: Engine, sources: Sources): Destination | null {
  const { email } = engine.settings;
  if (!email) return null;
  return {
    name: BUYER,
    // Mail servers limit the connections from one client.
    concurrency: 3,
    async send({ id, body }) {
      const occasion: Occasion | MemberOccasion = JSON.parse(body).data;
      const letter = await ("orderId" in occasion
        ? orderLetter(engine, occasion, sources)
        : sources.memberLetter(engine, occasion));
      return letter ? sendLetter(engine, email, id, letter) : "withheld";
    },
  };
}
