import type { Instant } from "../../../../platform/time.ts";
import type { World } from "../../../simulator-kit/definition.ts";
import type { StorePurchase } from "../../../simulator-kit/store.ts";
import type { StoreRecords } from "../../../simulator-kit/store-records.ts";
import type { Signer } from "./signing.ts";

interface Notification {
  at: Instant;
  sandbox: boolean;
  /** Signed when it is first asked for, and the same from then on. */
  signedPayload(): string;
}

/** How the simulated app differs from most. */
export interface AppStoreQuirks {
  /** The app has had no release, so the production API refuses every key. */
  unreleased: boolean;
}

export interface State {
  world: World;
  records: StoreRecords;
  signer: Signer;
  /** Each purchase under every one of its transaction ids. */
  byTransaction: Map<string, StorePurchase>;
  /** Each purchase with all those of the same buyer, itself among them. */
  ofSameBuyer: Map<StorePurchase, StorePurchase[]>;
  byFirstCustomer: Map<string, StorePurchase[]>;
  history: Notification[];
}
