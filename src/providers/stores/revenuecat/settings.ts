import { z } from "zod";
import { matching, rotatingSecret, settingsReader } from "../../adapter-kit/settings.ts";
import { type StoreSettings, storeSettings } from "../../adapter-kit/stores.ts";

/** One RevenueCat project. */
export interface RevenueCatSettings extends StoreSettings {
  projectId: string;
  /** A secret key for API v2 that may read customers, subscriptions and purchases. */
  secretKey: string;
  /** A secret key for API v1, which alone shows prices and a subscription's refund. */
  v1SecretKey: string;
  /** The whole Authorization value that the webhook is set to send, or several while it is being changed. */
  webhookAuthorization: string | string[];
  /** The webhook's signing secret, or several. With one, deliveries must be signed too. */
  webhookSecret?: string | string[];
}

const schema = z.strictObject({
  ...storeSettings,
  apiUrl: storeSettings.apiUrl.default("https://api.revenuecat.com"),
  provider: z.literal("revenuecat").optional(),
  projectId: matching(/^[\w-]+$/, "must be the project's id from its settings at RevenueCat"),
  secretKey: matching(
    /^sk_[!-~]+$/,
    "must be a secret key (sk_…) for RevenueCat's API v2, and not an app's public key",
  ),
  v1SecretKey: matching(
    /^sk_[!-~]+$/,
    "must be a secret key (sk_…) for RevenueCat's API v1, and not an app's public key",
  ),
  webhookAuthorization: rotatingSecret(
    matching(
      /^[!-~][ -~]{22,}[!-~]$/,
      "must be the webhook's whole Authorization value, of 24 or more random characters",
    ),
  ),
  webhookSecret: rotatingSecret(
    matching(/^[!-~]+$/, "must be the webhook's signing secret, or be left out"),
  ).optional(),
});

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
