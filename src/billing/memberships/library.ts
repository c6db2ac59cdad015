import type { z } from "zod";
import type { Acting } from "../../core/records/acting.ts";
import type { Membership } from "../../core/shapes/memberships.ts";
import type { Page } from "../../platform/database/pages.ts";
import type { cancelMembershipInput, cardChangeInput, priceChangeInput } from "./commands.ts";
import type { MembershipInput } from "./create.ts";
import type { membershipsQuery } from "./read.ts";

/** The library's calls on memberships. Each is harmless to repeat. */
export interface MembershipCalls {
  /** The same key gives the same membership. Its card is charged at once, unless there is a trial or a start date. */
  create(input: MembershipInput, by?: Acting): Promise<Membership>;
  get(id: string): Promise<Membership>;
  list(query?: z.input<typeof membershipsQuery>): Promise<Page<Membership>>;
  /** At the period's end unless `when` is `now`. An unpaid period's order is cancelled either way. */
  cancel(id: string, input?: z.input<typeof cancelMembershipInput>, by?: Acting): Promise<Membership>;
  /** Bills nothing more until `resume`. What was paid for runs out as usual. */
  pause(id: string, by?: Acting): Promise<Membership>;
  /** Undoes a pause or a coming cancellation. If the paid time has run out, a whole new period starts now. */
  resume(id: string, by?: Acting): Promise<Membership>;
  /** An unpaid period is charged to the new card at once. */
  changeCard(id: string, input: z.input<typeof cardChangeInput>, by?: Acting): Promise<Membership>;
  /** From the next period. */
  changePrice(id: string, input: z.input<typeof priceChangeInput>, by?: Acting): Promise<Membership>;
}
