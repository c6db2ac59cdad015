import { z } from "zod";
import {
  type AccountSettings,
  accountSettings,
  matching,
  rotatingSecret,
  settingsReader,
} from "../../adapter-kit/settings.ts";
import type { Mode } from "../../contract/snapshot.ts";

/** One Razorpay account, in India. */
export interface RazorpaySettings extends AccountSettings {
  /** `rzp_test_…` or `rzp_live_…`, which sets the mode. Buyers' browsers see it. */
  keyId: string;
  keySecret: string;
  /** The secret that you typed in with the webhook. Retries keep the old one for a day, so list both after a change. */
  webhookSecret: string | string[];
  /** The name at the top of Razorpay's page. The default is the host name of `publicUrl`. */
  businessName?: string;
}

const KEY_ID = "must be the key id (rzp_test_… or rzp_live_…) from Account & Settings > API Keys at Razorpay";
const KEY_SECRET = "must be the secret that Razorpay showed with the key id, with no spaces";
const WEBHOOK_SECRET = "must be the secret that you gave the webhook at Razorpay; give it one if it has none";

function modeOf(keyId: string): Mode {
  return keyId.startsWith("rzp_live_") ? "live" : "test";
}

const schema = z
  .strictObject({
    ...accountSettings,
    apiUrl: accountSettings.apiUrl.default("https://api.razorpay.com"),
    provider: z.literal("razorpay").optional(),
    keyId: matching(/^rzp_(test|live)_\w+$/, KEY_ID),
    keySecret: matching(/^(?!rzp_(test|live)_)[!-~]+$/, KEY_SECRET),
    webhookSecret: rotatingSecret(matching(/\S/, WEBHOOK_SECRET)),
    businessName: z.string().min(1).max(80).optional(),
  })
  .refine(({ keySecret, webhookSecret }) => !Array.isArray(webhookSecret) || !webhookSecret.includes(keySecret), {
    path: ["webhookSecret"],
    error: "must differ from keySecret; Razorpay signs webhooks with the secret that you gave the webhook",
  })
  .transform((checked) => ({ ...checked, mode: modeOf(checked.keyId) }));

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
