import { html } from "hono/html";
import { parseAccept } from "hono/utils/accept";
import { WORDING, type Wording } from "../../core/settings/page-wording.ts";
import { isLocale, type Shop } from "../../core/settings/shop.ts";
import { formatAmount } from "../../platform/money/amounts.ts";
import { currencyDigits } from "../../platform/money/currencies.ts";

export type Markup = ReturnType<typeof html>;

export interface Blanks {
  amount?: string;
  provider?: string;
}

/** Gives the shop's wording, and formats amounts for the buyer's locale. */
export interface Translator {
  shop: Shop;
  language: string;
  direction: "ltr" | "rtl";
  say(key: keyof Wording, blanks?: Blanks): Markup;
  plainText(key: keyof Wording, blanks?: Blanks): string;
  money(amountMinor: number, currency: string): string;
}

const RIGHT_TO_LEFT_SCRIPTS = ["Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg"];
const LANGUAGE_HEADER_LENGTH_MAX = 200;

export function translatorFor(shop: Shop, acceptLanguage = ""): Translator {
  const language = shop.locale ?? "en";
  const asked = parseAccept(acceptLanguage.slice(0, LANGUAGE_HEADER_LENGTH_MAX)).filter(({ q }) => q > 0);
  const locales = [...asked.map(({ type }) => type).filter(isLocale), language, "en"];
  const words = (key: keyof Wording): string => shop.wording?.[key] ?? WORDING[key];

  /** Splits a sentence at its placeholders. The values are at the odd indexes. */
  const parts = (key: keyof Wording, { amount = "", provider = words("theProvider") }: Blanks = {}): string[] => {
    const values: Record<string, string> = { shop: shop.name ?? words("theShop"), amount, provider };
    return words(key)
      .split(/\{(shop|amount|provider)\}/)
      .map((part, place) => (place % 2 ? (values[part] ?? "") : part));
  };

  return {
    shop,
    language,
    direction: RIGHT_TO_LEFT_SCRIPTS.includes(new Intl.Locale(language).maximize().script ?? "") ? "rtl" : "ltr",
    // Each <bdi> keeps text that runs the other way from reordering what is around it.
    say: (key, blanks) =>
      html`<span dir="auto">${parts(key, blanks).map((part, place) => (place % 2 ? html`<bdi>${part}</bdi>` : part))}</span>`,
    plainText: (key, blanks) => parts(key, blanks).join(""),
    money(amountMinor, currency) {
      // Intl's own digits are for display, and would round some currencies.
      const digits = currencyDigits(currency);
      return new Intl.NumberFormat(locales, {
        style: "currency",
        currency,
        minimumFractionDigits: digits,
        maximumFractionDigits: digits,
      }).format(formatAmount(amountMinor, currency) as `${number}`);
    },
  };
}
