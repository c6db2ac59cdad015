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
