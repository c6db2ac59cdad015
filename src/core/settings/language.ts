import { formatAmount } from "../../platform/money/amounts.ts";
import { currencyDigits } from "../../platform/money/currencies.ts";
import { WORDING, type Wording } from "./page-wording.ts";
import type { Shop } from "./shop.ts";

/** What goes into a sentence's braces. `{shop}` is always known. */
export type Blanks = { readonly [name: string]: string | undefined };

/** The shop's words in one language. Whatever a buyer reads, on a page, in a mail or on an invoice, comes from here. */
export interface Language {
  /** Such as `ar-KW`. */
  language: string;
  direction: "ltr" | "rtl";
  /** A sentence, split at its blanks. Their values are at the odd indexes. */
  parts(key: keyof Wording, blanks?: Blanks): string[];
  plainText(key: keyof Wording, blanks?: Blanks): string;
  money(amountMinor: number, currency: string): string;
}

const RIGHT_TO_LEFT_SCRIPTS = ["Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg"];

const languageIn = (tag: string): string => new Intl.Locale(tag).language;

/** The entry for a language tag, or else one for the same language. */
export function translationFor<Entry>(entries: Record<string, Entry> = {}, locale: string): Entry | undefined {
  const tags = Object.keys(entries);
  const tag =
    tags.find((each) => each.toLowerCase() === locale.toLowerCase()) ??
    tags.toSorted((a, b) => a.length - b.length).find((each) => languageIn(each) === languageIn(locale));
  return tag === undefined ? undefined : entries[tag];
}

/** Whether English is asked for where the shop's own words are in another language. It needs no translation. */
export function wantsPlainEnglish(shop: Shop, locale: string): boolean {
  return languageIn(locale) === "en" && languageIn(shop.locale ?? "en") !== "en";
}

/** The shop as it speaks to a buyer with this locale. With no words for their language, it keeps to its own. */
export function shopIn(shop: Shop, locale: string | null | undefined): Shop {
  if (!locale) return shop;
  const translation = translationFor(shop.translations, locale);
  if (wantsPlainEnglish(shop, locale)) return { ...shop, locale, wording: translation };
  const isSpoken = translation !== undefined || languageIn(locale) === languageIn(shop.locale ?? "en");
  return isSpoken ? { ...shop, locale, wording: { ...shop.wording, ...translation } } : shop;
}

/** Sums are written for the first of `sumLocales`, and otherwise for the language. */
export function languageOf(shop: Shop, sumLocales: string[] = []): Language {
  const language = shop.locale ?? "en";
  const words = (key: keyof Wording): string => shop.wording?.[key] ?? WORDING[key];

  function parts(key: keyof Wording, { provider = words("theProvider"), ...blanks }: Blanks = {}): string[] {
    const values: Blanks = { shop: shop.name ?? words("theShop"), provider, ...blanks };
    return words(key)
      .split(/\{(\w+)\}/)
      .map((part, place) => (place % 2 ? (values[part] ?? "") : part));
  }

  return {
    language,
    direction: RIGHT_TO_LEFT_SCRIPTS.includes(new Intl.Locale(language).maximize().script ?? "") ? "rtl" : "ltr",
    parts,
    plainText: (key, blanks) => parts(key, blanks).join(""),
    money(amountMinor, currency) {
      // Intl's own digits are for display, and would round some currencies.
      const digits = currencyDigits(currency);
      return new Intl.NumberFormat([...sumLocales, language, "en"], {
        style: "currency",
        currency,
        minimumFractionDigits: digits,
        maximumFractionDigits: digits,
      }).format(formatAmount(amountMinor, currency) as `${number}`);
    },
  };
}
