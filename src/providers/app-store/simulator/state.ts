import type { Instant } from "../../../platform/time.ts";
import type { World } from "../../../simulators/dialect.ts";
import type { StorePurchase } from "../../../simulators/store.ts";
import type { Signer } from "./signing.ts";

interface Notification {
  at: Instant;
  sandbox: boolean;
  /** Signed when it is first asked for, and the same from then on. */
  signedPayload(): string;
}

export interface State {
  world: World;
  signer: Signer;
  /** Each purchase under every one of its transaction ids. */
  byTransaction: Map<string, StorePurchase>;
  /** Each purchase with all those of the same buyer, itself among them. */
  ofSameBuyer: Map<StorePurchase, StorePurchase[]>;
  byFirstCustomer: Map<string, StorePurchase[]>;
  history: Notification[];
}
