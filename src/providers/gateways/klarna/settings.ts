import { z } from "zod";
import { type AccountSettings, accountSettings, matching, settingsReader } from "../../adapter-kit/settings.ts";
import type { Mode } from "../../contract/snapshot.ts";

/** One Klarna account, selling in one country. */
export interface KlarnaSettings extends AccountSettings {
  /** `klarna_test_api_…` or `klarna_live_api_…`, which sets the mode. */
  apiKey: string;
  /** Where the account lives: Europe, North America or Oceania. A key works only in its own region. */
  region: "eu" | "na" | "oc";
  /** The buyers' country, such as `DE`. Its currency is the default of `currencies`. */
  purchaseCountry: string;
  /** The language of Klarna's page, such as `en-DE`. Left out, Klarna chooses. */
  locale?: string;
}

const HOSTS = { eu: "api", na: "api-na", oc: "api-oc" };

/** Klarna takes a country only with its own currency. */
const COUNTRIES_BY_CURRENCY = {
  AUD: "AU",
  CAD: "CA",
  CHF: "CH",
  CZK: "CZ",
  DKK: "DK",
  EUR: "AT BE DE ES FI FR GR IE IT NL PT SK",
  GBP: "GB",
  HUF: "HU",
  MXN: "MX",
  NOK: "NO",
  NZD: "NZ",
  PLN: "PL",
  RON: "RO",
  SEK: "SE",
  USD: "US",
};

function currenciesOf(country: string): string[] {
  const entries = Object.entries(COUNTRIES_BY_CURRENCY);
  return entries.flatMap(([currency, countries]) => (countries.split(" ").includes(country) ? currency : []));
}

const KEY_REMEDY = "must be an API key (klarna_test_api_… or klarna_live_api_…) from Klarna's merchant portal";
const COUNTRY_REMEDY = 'must be a two-letter country code such as "DE"';

const schema = z
  .strictObject({
    ...accountSettings,
    provider: z.literal("klarna").optional(),
    apiKey: matching(/^klarna_(test|live)_api_[!-~]+$/, KEY_REMEDY),
    region: z.enum(["eu", "na", "oc"], { error: 'must be "eu", "na" or "oc", as in your Klarna agreement' }),
    purchaseCountry: z
      .string({ error: COUNTRY_REMEDY })
      .toUpperCase()
      .regex(/^[A-Z]{2}$/, COUNTRY_REMEDY),
    locale: z
      .string()
      .regex(/^[a-z]{2}(-[A-Z]{2})?$/, 'must be a language and country such as "en-GB"')
      .optional(),
  })
  .refine(({ currencies, purchaseCountry }) => currencies || currenciesOf(purchaseCountry).length > 0, {
    path: ["purchaseCountry"],
    error: "is not a market that we know Klarna to serve; if your agreement covers it, name its currency in currencies",
  })
  .transform((checked) => {
    const mode: Mode = checked.apiKey.startsWith("klarna_live_") ? "live" : "test";
    const domain = mode === "live" ? "klarna.com" : "playground.klarna.com";
    const apiUrl = checked.apiUrl ?? `https://${HOSTS[checked.region]}.${domain}`;
    return { ...checked, mode, apiUrl, currencies: checked.currencies ?? currenciesOf(checked.purchaseCountry) };
  });

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
