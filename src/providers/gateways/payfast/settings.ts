import { z } from "zod";
import {
  type AccountSettings,
  accountSettings,
  currenciesAmong,
  matching,
  settingsReader,
} from "../../adapter-kit/settings.ts";
import type { Mode } from "../../contract/snapshot.ts";
import { CURRENCY } from "./values.ts";

/** One PayFast account. The sandbox and the live service have separate credentials. */
export interface PayfastSettings extends AccountSettings {
  /** Eight digits. */
  merchantId: string;
  /** It travels in the buyer's form, so it is no secret. */
  merchantKey: string;
  /** The only secret. It is required, because without one anybody can sign a notification. */
  passphrase: string;
  /** `test` is PayFast's sandbox. The credentials don't tell which they are for. */
  mode: Mode;
  /** Also refuse notifications from other addresses than PayFast's. Off by default; `{}` turns it on. */
  sourceCheck?: SourceCheckSettings;
}

/** Each entry is an IP address or a range such as `10.0.0.0/8`. Host names are not looked up. */
export interface SourceCheckSettings {
  /** Replaces PayFast's published ranges. */
  addresses?: string[];
  /** Your own proxies, whose `X-Forwarded-For` is believed. Leave one out and all that it passes on is refused. */
  trustedProxies?: string[];
}

const SITE_URLS = { live: "https://www.payfast.co.za", test: "https://sandbox.payfast.co.za" };
const SHARED_SANDBOX_MERCHANT = "10000100";

const anyRange = z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()]);
const ranges = z.array(
  z
    .string()
    .refine((entry) => anyRange.safeParse(entry).success, 'must be an IP address or a range such as "10.0.0.0/8"'),
);

const schema = z
  .strictObject({
    ...accountSettings,
    currencies: currenciesAmong("PayFast", [CURRENCY]),
    provider: z.literal("payfast").optional(),
    merchantId: matching(/^\d{8}$/, "must be the eight-digit Merchant ID from PayFast's dashboard, in quotes"),
    merchantKey: matching(/^[A-Za-z0-9]+$/, "must be the Merchant Key from PayFast's dashboard, with no spaces"),
    passphrase: matching(
      /^\S(.*\S)?$/,
      "must be the account's passphrase, with no space at either end; set one in PayFast's dashboard if it has none",
    ),
    mode: z.enum(["test", "live"], { error: 'must be "test" for the sandbox or "live"' }),
    sourceCheck: z.strictObject({ addresses: ranges.min(1).optional(), trustedProxies: ranges.optional() }).optional(),
  })
  .refine(({ mode, merchantId }) => mode === "test" || merchantId !== SHARED_SANDBOX_MERCHANT, {
    path: ["merchantId"],
    error: 'is PayFast\'s public sandbox account; use your own, or set mode to "test"',
  })
  .transform(({ apiUrl, ...checked }) => ({
    ...checked,
    apiUrl: apiUrl ?? "https://api.payfast.co.za",
    /** Where forms and confirmations go. */
    siteUrl: apiUrl ?? SITE_URLS[checked.mode],
    /** PayFast's sandbox has no refunds. A simulator does. */
    hasRefunds: checked.mode === "live" || apiUrl !== undefined,
  }));

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
