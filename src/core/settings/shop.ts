import { z } from "zod";
import { emailAddress, locale, text } from "../../platform/input.ts";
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
  /** The wording in other languages, by language tag, for orders and memberships that have a `locale`. */
  translations?: Record<string, Partial<Wording>>;
  /** The default is true: an order with a `customer.id` offers to save the card, where its provider can. */
  offerToSaveCard?: boolean;
}

/** The logo is inlined in every page, so its size is limited. */
const LOGO_LENGTH_MAX = 100_000;
const LOGO = /^(data:image\/(png|jpeg|gif|webp|avif|svg\+xml);base64,[A-Za-z0-9+/]+=*|\/(?!\/)[\w./%~@?=&-]+)$/;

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
  locale: locale.optional(),
  wording: wording.optional(),
  translations: z.record(locale, wording).optional(),
  offerToSaveCard: z.boolean().optional(),
});

const DEFAULT_COLOUR = "#2f49d1";

/** The shop's colour, and black or white to write on it. The better of the two is above WCAG's 4.5 on any colour. */
export function coloursOf({ colour = DEFAULT_COLOUR }: Shop): { brand: string; onBrand: string } {
  const luminance = [0.2126, 0.7152, 0.0722].reduce((sum, weight, channel) => {
    const value = Number.parseInt(colour.slice(1 + 2 * channel, 3 + 2 * channel), 16) / 255;
    return sum + weight * (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  }, 0);
  return { brand: colour, onBrand: (luminance + 0.05) / 0.05 > 1.05 / (luminance + 0.05) ? "#000" : "#fff" };
}
