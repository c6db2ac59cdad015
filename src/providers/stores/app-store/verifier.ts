import { createRequire } from "node:module";
import type * as Apple from "@apple/app-store-server-library";
import { PaidonceError } from "../../../platform/errors.ts";
import { ProviderError, readAnswer } from "../../contract/provider-error.ts";
import type { Mode } from "../../contract/snapshot.ts";
import { APPLE_ROOT } from "./apple-root.ts";
import * as objects from "./objects.ts";
import type { Account } from "./settings.ts";

const LIBRARY = "@apple/app-store-server-library";

/** An optional peer, so that only those who sell in the App Store install it. */
function loadLibrary(): typeof Apple {
  const require = createRequire(import.meta.url);
  try {
    require.resolve(LIBRARY);
  } catch {
    throw new PaidonceError(
      "invalid_config",
      `An app-store account needs Apple's library. Run: npm install ${LIBRARY}`,
    );
  }
  return require(LIBRARY);
}

/** Signed data that Apple's library refused. In an answer of the API it is a failed call like any other. */
export class Unverified extends ProviderError {
  /** True where Apple did sign it, but for another app or environment. */
  readonly foreign: boolean;

  constructor(status: string) {
    const foreign = status === "INVALID_APP_IDENTIFIER" || status === "INVALID_ENVIRONMENT";
    const cause = foreign
      ? "is for another app or environment. Check bundleId, appAppleId and mode"
      : "is not what Apple signs for this purpose";
    super("unavailable", `The signed data ${cause} (${status}).`);
    this.foreign = foreign;
  }
}

/** Apple's own checks of signed data. The environment is always ours to name, and never read from a payload. */
export class Verifier {
  readonly #apple = loadLibrary();
  readonly #account: Account;
  readonly #verifiers: Partial<Record<Mode, Apple.SignedDataVerifier>> = {};

  constructor(account: Account) {
    this.#account = account;
  }

  notification(mode: Mode, jws: string): Promise<Apple.ResponseBodyV2DecodedPayload> {
    return this.#translateErrors(this.#for(mode).verifyAndDecodeNotification(jws));
  }

  async transaction(mode: Mode, jws: string): Promise<objects.Transaction> {
    const row = objects.transaction.safeParse(
      await this.#translateErrors(this.#for(mode).verifyAndDecodeTransaction(jws)),
    );
    if (!row.success) throw new Unverified("NOT_A_TRANSACTION");
    return row.data;
  }

  async renewal(mode: Mode, jws: string): Promise<objects.Renewal> {
    return readAnswer(objects.renewal, await this.#translateErrors(this.#for(mode).verifyAndDecodeRenewalInfo(jws)));
  }

  /** For what comes from outside: tries each of the account's environments, and gives back a refusal. */
  async inAnyEnvironment<Value>(read: (mode: Mode) => Promise<Value>): Promise<[Mode, Value] | Unverified> {
    let refusal = new Unverified("INVALID_ENVIRONMENT");
    for (const mode of this.#account.environments) {
      try {
        return [mode, await read(mode)];
      } catch (error) {
        if (!(error instanceof Unverified)) throw error;
        refusal = error;
        if (!refusal.foreign) break;
      }
    }
    return refusal;
  }

  #for(mode: Mode): Apple.SignedDataVerifier {
    const { SignedDataVerifier, Environment } = this.#apple;
    const { simulatorRoot = APPLE_ROOT, onlineChecks, bundleId, appAppleId } = this.#account;
    // The library's two other environments skip the signature altogether.
    const environment = mode === "live" ? Environment.PRODUCTION : Environment.SANDBOX;
    const roots = [Buffer.from(simulatorRoot, "base64")];
    this.#verifiers[mode] ??= new SignedDataVerifier(roots, onlineChecks, environment, bundleId, appAppleId);
    return this.#verifiers[mode];
  }

  async #translateErrors<Value>(verifying: Promise<Value>): Promise<Value> {
    try {
      return await verifying;
    } catch (error) {
      if (!(error instanceof this.#apple.VerificationException)) throw error;
      // The numbers have shifted between versions of the library.
      const status = this.#apple.VerificationStatus[error.status];
      if (status !== "RETRYABLE_VERIFICATION_FAILURE") throw new Unverified(status);
      throw new ProviderError("unavailable", "Apple's check for revoked certificates can't be reached.");
    }
  }
}
