import type { z } from "zod";
import type { Acting } from "../../core/records/acting.ts";
import type { Page } from "../../platform/database/pages.ts";
import type { assignInput, PurchaseCheckInput } from "./commands.ts";
import type { Purchase, purchasesQuery } from "./read.ts";

/** The library's calls on what stores and providers sell and renew by themselves. Each is harmless to repeat. */
export interface PurchaseCalls {
  /**
   * Fetches from the store what an app says that it has bought, and gives what of it is this customer's. Only the
   * store's answer grants anything. A purchase that serves another customer is refused with `purchase_taken`.
   */
  check(input: PurchaseCheckInput): Promise<{ data: Purchase[] }>;
  get(id: string): Promise<Purchase>;
  list(query?: z.input<typeof purchasesQuery>): Promise<Page<Purchase>>;
  /** Gives it to this customer and takes it from any other, until the store names someone new. */
  assign(id: string, input: z.input<typeof assignInput>, by?: Acting): Promise<Purchase>;
  /** A UUID for the app to attach to this customer's purchases. It is always the same, and tells the store nothing. */
  accountToken(customerId: string): Promise<{ token: string }>;
}
