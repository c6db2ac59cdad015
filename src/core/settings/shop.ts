import { z } from "zod";
import { emailAddress, orFalse, text } from "../../platform/input.ts";
import { httpUrl } from "../../providers/adapter-kit/settings.ts";
import { WORDING, type Wording } from "./page-wording.ts";

/** What buyers are told about the shop, and how its pages look. */
export interface Shop {
  name?: string;
  supportEmail?: string;
  supportUrl?: string;
  /** A `data:image/…;base64,` address, or a path such as `/logo.svg` on the host of `publicUrl`. */
  logo?: string;
  /** The buttons' colour, such as `#0a7d55`. Their text is black or white, whichever reads better. */
  colour?: string;
  /** The language of the wording, such as `ar-KW`, which also sets the direction of the page. The default is `en`. */
  locale?: string;
  /** Replaces sentences on the buyer's pages. They are text, never HTML. */
  wording?: Partial<Wording>;
  /** The default is true: an order with a `customer.id` offers to save the card, where its provider can. */
  offerToSaveCard?: boolean;
}

/** The logo is inlined in every page, so its size is limited. */
const LOGO_LENGTH_MAX = 100_000;
const LOGO = /^(data:image\/(png|jpeg|gif|webp|avif|svg\+xml);base64,[A-Za-z0-9+/]+=*|\/(?!\/)[\w./%~@?=&-]+)$/;

/** Whether `Intl` can read the text as a language tag. */
export const isLocale = orFalse((tag) => Intl.getCanonicalLocales(tag).length > 0);

// Leaves room for the shop's name within the 1,000 characters that a card's consent may have.
const sentence = text(500).refine(
  (value) => !/\{(?!(shop|amount|provider)\})\w*\}/.test(value),
  "may only have {shop}, {amount} and {provider} in braces",
);

export const shopSchema: z.ZodType<Shop, Shop> = z.strictObject({
  name: text(100).optional(),
  supportEmail: emailAddress.optional(),
  supportUrl: httpUrl.optional(),
  logo: z
    .string()
    .max(LOGO_LENGTH_MAX)
    .regex(LOGO, "must be a data:image/…;base64, address, or a path such as /logo.svg on the host of publicUrl")
    .optional(),
  colour: z
    .string()
    .regex(/^#[0-9a-f]{6}$/i, "must be # and six hex digits, such as #0a7d55")
    .optional(),
  locale: z.string().refine(isLocale, "must be a language tag such as en-ZA or ar-KW").optional(),
  wording: z.strictObject(Object.fromEntries(Object.keys(WORDING).map((key) => [key, sentence.optional()]))).optional(),
  offerToSaveCard: z.boolean().optional(),
});
