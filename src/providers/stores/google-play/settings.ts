import { createPrivateKey, type KeyObject } from "node:crypto";
import { z } from "zod";
import { matching, settingsReader } from "../../adapter-kit/settings.ts";
import {
  type ProductEntitlements,
  productEntitlements,
  type StoreSettings,
  storeSettings,
} from "../../adapter-kit/stores.ts";
import { parseJson } from "../../contract/provider-error.ts";

/** One app on Google Play. */
export interface GooglePlaySettings extends StoreSettings {
  /** The app's id, such as `com.example.app`. */
  packageName: string;
  /** The JSON key of a service account that Play Console lets see financial data and manage orders, as text or parsed. */
  serviceAccountKey: string | { client_email: string; private_key: string };
  /** The service account that Pub/Sub pushes as. Anyone can get Google to sign a token, so this is what is trusted. */
  pushServiceAccount: string;
  /** The audience of the push subscription. The default, here and at Google, is the webhook URL. */
  pushAudience?: string;
  /** The names that each product unlocks. One that is left out unlocks its own id. Give `[]` for a consumable. */
  entitlements?: ProductEntitlements;
}

const KEY_REMEDY = "must be the whole JSON key file of a service account, with client_email and an RSA private_key";
const PACKAGE_REMEDY = 'must be the id of the app, such as "com.example.app"';
const keyFile = z.object({ client_email: z.email(), private_key: z.string() });

/** Undefined in place of the parser's own error, which might quote the key. */
function readKey(given: unknown): { email: string; pem: string; key: KeyObject } | undefined {
  try {
    const file = keyFile.parse(typeof given === "string" ? parseJson(given) : given);
    const key = createPrivateKey(file.private_key);
    return key.asymmetricKeyType === "rsa" ? { email: file.client_email, pem: file.private_key, key } : undefined;
  } catch {
    return undefined;
  }
}

const schema = z.strictObject({
  ...storeSettings,
  provider: z.literal("google-play").optional(),
  packageName: matching(/^[a-z]\w*(\.[a-z]\w*)+$/i, PACKAGE_REMEDY),
  serviceAccountKey: z.preprocess(readKey, z.custom<NonNullable<ReturnType<typeof readKey>>>(Boolean, KEY_REMEDY)),
  pushServiceAccount: z
    .email({ error: "must be the email of the service account under Enable authentication in the push subscription" })
    .toLowerCase(),
  pushAudience: z.string().min(1, "must be the push subscription's audience; leave it out if it has none").optional(),
  entitlements: productEntitlements,
});

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
