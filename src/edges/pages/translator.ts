import { html } from "hono/html";
import { parseAccept } from "hono/utils/accept";
import { type Blanks, type Language, languageOf } from "../../core/settings/language.ts";
import type { Wording } from "../../core/settings/page-wording.ts";
import type { Shop } from "../../core/settings/shop.ts";
import { isLocale } from "../../platform/input.ts";

export type Markup = ReturnType<typeof html>;

export type { Blanks };

/** Gives the shop's wording as markup, and formats amounts for the buyer's locale. */
export interface Translator extends Language {
  shop: Shop;
  say(key: keyof Wording, blanks?: Blanks): Markup;
}

const LANGUAGE_HEADER_LENGTH_MAX = 200;

export function translatorFor(shop: Shop, acceptLanguage = ""): Translator {
  const asked = parseAccept(acceptLanguage.slice(0, LANGUAGE_HEADER_LENGTH_MAX)).filter(({ q }) => q > 0);
  const language = languageOf(shop, asked.map(({ type }) => type).filter(isLocale));
  return {
    ...language,
    shop,
    // Each <bdi> keeps text that runs the other way from reordering what is around it.
    say: (key, blanks) =>
      html`<span dir="auto">${language.parts(key, blanks).map((part, place) => (place % 2 ? html`<bdi>${part}</bdi>` : part))}</span>`,
  };
}
