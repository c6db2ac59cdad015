import { createPrivateKey, X509Certificate } from "node:crypto";
import { z } from "zod";
import { orFalse } from "../../../platform/input.ts";
import { matching, settingsReader } from "../../adapter-kit/settings.ts";
import {
  type ProductEntitlements,
  productEntitlements,
  type StoreSettings,
  storeSettings,
} from "../../adapter-kit/stores.ts";
import type { Mode } from "../../contract/snapshot.ts";

/** One app in the App Store. */
export interface AppStoreSettings extends StoreSettings {
  /** Such as `com.example.app`. */
  bundleId: string;
  /** The number shown as "Apple ID" under App Information. A live account needs it. */
  appAppleId?: number | string;
  /** The issuer of the In-App Purchase key. */
  issuerId: string;
  keyId: string;
  /** The text of that key's `.p8` file. */
  privateKey: string;
  /** What each product unlocks. One that is left out unlocks its own id, and a consumable nothing. */
  entitlements?: ProductEntitlements;
  /** How long each non-renewing subscription lasts, by product id. Apple doesn't know, so one left out opens a case. */
  durationDays?: Record<string, number>;
  /** Asks Apple whether a signing certificate was revoked. On by default, and always off with `apiUrl`. */
  onlineChecks?: boolean;
  /** A simulator's root certificate as base64 DER, trusted in place of Apple's. It is refused without `apiUrl`. */
  simulatorRoot?: string;
}

/** Those that an account follows, its own first. Store review buys in the sandbox, so a live account reads both. */
const ENVIRONMENTS: Record<Mode, Mode[]> = { live: ["live", "test"], test: ["test"] };

const ID = /^[\w.-]+$/;
const KEY_REMEDY = "must be the whole text of the In-App Purchase key's .p8 file, with its BEGIN and END lines";
const APP_REMEDY = 'must be the number shown as "Apple ID" under App Information in App Store Connect';

const schema = z
  .strictObject({
    ...storeSettings,
    provider: z.literal("app-store").optional(),
    bundleId: matching(ID, "must be the app's bundle id, such as com.example.app"),
    appAppleId: z
      .union([z.int().positive(), z.string().regex(/^\d{1,15}$/, APP_REMEDY)], APP_REMEDY)
      .transform(Number)
      .optional(),
    issuerId: matching(ID, "must be the issuer id from Users and Access > Integrations > In-App Purchase"),
    keyId: matching(ID, "must be the id of the In-App Purchase key"),
    privateKey: z
      .string({ error: KEY_REMEDY })
      // Environment variables often hold line breaks as two characters.
      .transform((pem) => pem.replaceAll("\\n", "\n"))
      .refine(
        orFalse((pem) => createPrivateKey(pem).asymmetricKeyDetails?.namedCurve === "prime256v1"),
        KEY_REMEDY,
      ),
    entitlements: productEntitlements,
    durationDays: z.record(z.string(), z.int().min(1).max(36_500)).default({}),
    onlineChecks: z.boolean().default(true),
    simulatorRoot: z
      .string()
      .refine(
        orFalse((der) => new X509Certificate(Buffer.from(der, "base64")).ca),
        "must be a root certificate as base64 DER",
      )
      .optional(),
  })
  .refine(({ mode, appAppleId }) => mode === "test" || appAppleId !== undefined, {
    path: ["appAppleId"],
    error: APP_REMEDY,
  })
  .refine(({ apiUrl, simulatorRoot }) => apiUrl !== undefined || simulatorRoot === undefined, {
    path: ["simulatorRoot"],
    error: "is only for a simulator; remove it, or set apiUrl too",
  })
  .transform((checked) => ({
    ...checked,
    signingKey: createPrivateKey(checked.privateKey),
    onlineChecks: checked.onlineChecks && checked.apiUrl === undefined,
    environments: ENVIRONMENTS[checked.mode],
  }));

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
