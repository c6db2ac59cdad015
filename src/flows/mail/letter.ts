import type { Engine } from "../../core/engine/engine.ts";
import { languageOf, shopIn, translationFor, wantsPlainEnglish } from "../../core/settings/language.ts";
import {
  type EmailSettings,
  type MessageSetting,
  type MessageWords,
  messageSetting,
} from "../../core/settings/mail.ts";
import { MESSAGES, type MessageName } from "../../core/settings/mail-wording.ts";
import type { Settings } from "../../core/settings/options.ts";
import { coloursOf } from "../../core/settings/shop.ts";
import type { Mode } from "../../providers/contract/snapshot.ts";
import { type Letter, layOut, oneLine } from "./layout.ts";
import { sendMail } from "./transport.ts";

/** What is particular to one mail to a buyer or a member. */
export interface BuyerLetter extends Pick<Letter, "facts" | "documents"> {
  message: MessageName;
  to: string;
  mode: Mode;
  locale: string | null;
  blanks: Record<string, string>;
  /** It is made only for mail that leaves, since a member's link is stored. */
  link(): Promise<Letter["link"]> | Letter["link"];
  /** What the shop's own function for this message is given. */
  about: object;
}

/** Puts it in the shop's words and look, and sends it. */
export async function sendLetter(
  engine: Engine,
  email: EmailSettings,
  id: string,
  letter: BuyerLetter,
): Promise<"withheld" | undefined> {
  const { settings, accounts } = engine;
  const { message, to, mode, locale, facts, documents } = letter;
  const setting = messageSetting(email, message) as MessageSetting<object> | null;
  // A staging copy goes on expiring and renewing the orders of real people.
  if (!setting || (mode === "live" && accounts.stage === "staging")) return "withheld";
  const shop = shopIn(settings.shop, locale);
  const { plainText, language, direction } = languageOf(shop);
  const own = typeof setting === "function" || (locale && wantsPlainEnglish(settings.shop, locale)) ? {} : setting;
  const translated = locale === null ? {} : translationFor(email.translations, locale)?.[message];
  const blanks: BuyerLetter["blanks"] = { shop: shop.name ?? plainText("theShop"), ...letter.blanks };
  // In one pass, so that braces in a value stay as they are.
  const filled = (part: keyof MessageWords): string =>
    (translated?.[part] ?? own[part] ?? MESSAGES[message][part]).replace(/\{(\w+)\}/g, (_, name) =>
      oneLine(blanks[name] ?? ""),
    );
  const [one, other] = [shop.supportEmail, shop.supportUrl].filter(Boolean);
  const isTest = mode === "test";
  const usual = layOut({
    subject: isTest ? plainText("mailTestSubject", { subject: filled("subject") }) : filled("subject"),
    sender: shop.name ?? plainText("mailSender"),
    paragraphs: [...filled("text").split(/\n\s*\n/), ...(isTest ? [plainText("mailTestText")] : [])],
    facts,
    link: await letter.link(),
    documents,
    footer: one ? plainText("mailHelp", { contact: other ? plainText("mailEither", { one, other }) : one }) : null,
    look: { language, direction, logoUrl: logoUrlOf(settings), ...coloursOf(shop) },
  });
  const content = typeof setting === "function" ? await setting({ ...letter.about, usual }) : usual;
  await sendMail(engine, email, { id, to }, content);
}

function logoUrlOf({ shop: { logo }, publicUrl }: Settings): string | null {
  if (!logo) return null;
  return logo.startsWith("data:") ? `${publicUrl}/pay/logo` : new URL(logo, publicUrl).href;
}
