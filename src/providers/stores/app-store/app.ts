import type { Api } from "./api.ts";
import type { Account } from "./settings.ts";
import type { Verifier } from "./verifier.ts";

/** One app's account, with its two ways to learn something from Apple. */
export interface App {
  account: Account;
  api: Api;
  verifier: Verifier;
}
