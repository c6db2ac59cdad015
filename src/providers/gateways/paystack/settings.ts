import { z } from "zod";
import {
  type AccountSettings,
  accountSettings,
  currenciesAmong,
  matching,
  rotatingSecret,
  settingsReader,
} from "../../adapter-kit/settings.ts";
import type { Mode } from "../../contract/snapshot.ts";
import { CURRENCIES } from "./amounts.ts";

/** One Paystack account. With `secretKey` alone, webhooks are checked by the legacy signature. */
export interface PaystackSettings extends AccountSettings {
  /** `sk_test_…` or `sk_live_…`. A restricted `rk_…` key signs no webhooks, so it needs `webhookSecret`. */
  secretKey: string;
  /** Secret keys that were replaced. Their legacy signatures are still accepted, and they are never sent. */
  previousSecretKeys?: string[];
  /** The endpoint's `whsec_…` signing secret, or several while it is being rotated. */
  webhookSecret?: string | string[];
  /**
   * The default is `timestamped` with a `webhookSecret` and `legacy` without. `either` uses the legacy signature
   * when a delivery has no timestamped one, and so gives up the protection against replays.
   */
  signatureScheme?: "legacy" | "timestamped" | "either";
}

function modeOf(apiKey: string): Mode {
  return apiKey.startsWith("_live_", 2) ? "live" : "test";
}

const schema = z
  .strictObject({
    ...accountSettings,
    apiUrl: accountSettings.apiUrl.default("https://api.paystack.co"),
    currencies: currenciesAmong("Paystack", CURRENCIES),
    provider: z.literal("paystack").optional(),
    secretKey: matching(
      /^[sr]k_(test|live)_[!-~]+$/,
      "must be the secret key (sk_test_… or sk_live_…, with no spaces) from Settings > API Keys & Webhooks at Paystack",
    ),
    previousSecretKeys: z.array(matching(/^sk_(test|live)_[!-~]+$/, "must be a former secret key (sk_…)")).default([]),
    webhookSecret: rotatingSecret(
      matching(
        /^whsec_[!-~]+$/,
        "must be the endpoint's signing secret (whsec_…); leave it out if Paystack shows none",
      ),
    ).optional(),
    signatureScheme: z.enum(["legacy", "timestamped", "either"]).optional(),
  })
  .superRefine(({ secretKey, previousSecretKeys, webhookSecret, signatureScheme }, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [field], message });
    if (secretKey.startsWith("rk_") && (!webhookSecret || signatureScheme === "legacy")) {
      refuse("secretKey", "a restricted key signs no webhooks; use an sk_… key, or the timestamped webhookSecret");
    }
    if (!webhookSecret && signatureScheme && signatureScheme !== "legacy") {
      refuse("webhookSecret", 'is needed for timestamped signatures; set it, or use signatureScheme "legacy"');
    }
    if (previousSecretKeys.some((previous) => modeOf(previous) !== modeOf(secretKey))) {
      refuse("previousSecretKeys", "must be of the same mode as secretKey; give test and live an account each");
    }
  })
  .transform(({ previousSecretKeys, webhookSecret, ...checked }) => ({
    ...checked,
    mode: modeOf(checked.secretKey),
    signatureScheme: checked.signatureScheme ?? (webhookSecret ? "timestamped" : "legacy"),
    legacyKeys: [checked.secretKey, ...previousSecretKeys].filter((apiKey) => apiKey.startsWith("sk_")),
    webhookSecrets: webhookSecret ?? [],
  }));

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
