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

const blanksIn = (words: string): string[] => words.match(/\{\w*\}/g) ?? [];

/** A sentence may have the blanks that the English one has, and these. */
const COMMON_BLANKS = ["{shop}", "{amount}", "{provider}"];

function sentence(english: string): z.ZodOptional<z.ZodString> {
  const allowed = [...new Set([...COMMON_BLANKS, ...blanksIn(english)])];
  const fits = (value: string): boolean => blanksIn(value).every((blank) => allowed.includes(blank));
  // Leaves room for the shop's name within the 1,000 characters that a card's consent may have.
  return text(500)
    .refine(fits, `may only have these in braces: ${allowed.join(", ")}`)
    .optional();
}

const wording = z.strictObject(
  Object.fromEntries(Object.entries(WORDING).map(([key, english]) => [key, sentence(english)])),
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
  wording: wording.optional(),
  offerToSaveCard: z.boolean().optional(),
});
