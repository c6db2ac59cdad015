import { z } from "zod";
import {
  type AccountSettings,
  accountSettings,
  matching,
  rotatingSecret,
  settingsReader,
} from "../../adapter-kit/settings.ts";
import { type ProductEntitlements, productEntitlements } from "../../adapter-kit/stores.ts";

/** One Stripe account, in test mode or live. */
export interface StripeSettings extends AccountSettings {
  /** A secret key (`sk_…`) or a restricted one (`rk_…`). It decides whether the account is test or live. */
  secretKey: string;
  /** The webhook endpoint's signing secret (`whsec_…`). Give the old and the new one while it is being rolled. */
  webhookSecret: string | string[];
  /** For Stripe Billing: the names that each product (`prod_…`) unlocks. One that is left out unlocks its own id. */
  entitlements?: ProductEntitlements;
}

const SECRET_KEY_REMEDY =
  "must be a secret key from Stripe's API keys page, starting sk_test_, sk_live_, rk_test_ or rk_live_, with no spaces";
const WEBHOOK_SECRET_REMEDY =
  "must be the signing secret of a Stripe webhook endpoint, starting whsec_, with no spaces";

const schema = z.strictObject({
  ...accountSettings,
  apiUrl: accountSettings.apiUrl.default("https://api.stripe.com"),
  entitlements: productEntitlements,
  provider: z.literal("stripe").optional(),
  secretKey: matching(/^[sr]k_(test|live)_[!-~]+$/, SECRET_KEY_REMEDY),
  webhookSecret: rotatingSecret(matching(/^whsec_[!-~]+$/, WEBHOOK_SECRET_REMEDY)),
});

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
