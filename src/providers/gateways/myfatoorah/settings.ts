import { z } from "zod";
import {
  type AccountSettings,
  accountSettings,
  matching,
  rotatingSecret,
  settingsReader,
} from "../../adapter-kit/settings.ts";
import type { Mode } from "../../contract/snapshot.ts";

const COUNTRIES = {
  KWT: { currency: "KWD", host: "api" },
  BHR: { currency: "BHD", host: "api" },
  JOR: { currency: "JOD", host: "api" },
  OMN: { currency: "OMR", host: "api" },
  SAU: { currency: "SAR", host: "api-sa" },
  ARE: { currency: "AED", host: "api-ae" },
  QAT: { currency: "QAR", host: "api-qa" },
  EGY: { currency: "EGP", host: "api-eg" },
};
type Country = keyof typeof COUNTRIES;

/** One host serves every country's test accounts, and their base currency is the Kuwaiti dinar. */
const TEST = { currency: "KWD", host: "apitest" };

/** One MyFatoorah account, in one country. */
export interface MyFatoorahSettings extends AccountSettings {
  /** The API key of this country's account. */
  apiKey: string;
  /** The secret key of the portal's version 2 webhook, or several while it is being rotated. */
  webhookSecret: string | string[];
  /** It has no default, because neither a key nor an answer says whether the money is real. */
  mode: Mode;
  /** Picks the live host and the currency. The default is `KWT`. */
  country?: Country;
  /** Narrows the hosted page. The default is every method that the account has. */
  methods?: ("knet" | "card" | "applepay" | "googlepay")[];
  /** The hosted page's language. The default is MyFatoorah's. */
  language?: "EN" | "AR";
  /** Turns saved cards on. Names the feature by which MyFatoorah lets this account charge them. */
  savedCards?: "bypass3ds" | "fastpay";
  /** Turns holds on. The API gives no deadline, so ask MyFatoorah; with too many days, a late capture is refused. */
  holdDays?: number;
}

const SECRET = /^[!-~]{8,}$/;

function regionOf({ mode, country }: { mode: Mode; country: Country }): typeof TEST {
  return mode === "test" ? TEST : COUNTRIES[country];
}

const schema = z
  .strictObject({
    ...accountSettings,
    provider: z.literal("myfatoorah").optional(),
    apiKey: matching(SECRET, 'must be the API key from MyFatoorah\'s portal, with no spaces and no "Bearer"'),
    webhookSecret: rotatingSecret(
      matching(SECRET, "must be the secret key from the webhook settings in MyFatoorah's portal"),
    ),
    mode: z.enum(["test", "live"], { error: 'must be "test" or "live", as the API key is' }),
    country: z.enum(Object.keys(COUNTRIES) as Country[]).default("KWT"),
    methods: z
      .array(z.enum(["knet", "card", "applepay", "googlepay"]))
      .min(1)
      .optional(),
    language: z.enum(["EN", "AR"]).optional(),
    savedCards: z.enum(["bypass3ds", "fastpay"]).optional(),
    holdDays: z.int().min(1).max(30).optional(),
  })
  .superRefine((settings, context) => {
    const { currency } = regionOf(settings);
    if (settings.currencies?.some((other) => other !== currency)) {
      const message = `may hold only ${currency}, this account's base currency; add an account for each country`;
      context.addIssue({ code: "custom", path: ["currencies"], message });
    }
  })
  .transform((checked) => ({
    ...checked,
    apiUrl: checked.apiUrl ?? `https://${regionOf(checked).host}.myfatoorah.com`,
    /** The base currency, the only one in which fees and refunds are reported. */
    currency: regionOf(checked).currency,
  }));

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
