import { z } from "zod";
import { emailAddress, locale, orFalse, text } from "../../platform/input.ts";
import { httpUrl } from "../../providers/adapter-kit/settings.ts";
import type { Invoice } from "../shapes/invoices.ts";
import type { Membership } from "../shapes/memberships.ts";
import type { Order } from "../shapes/orders.ts";
import {
  MEMBER_BLANKS,
  MEMBER_MESSAGES,
  MESSAGE_NAMES,
  type MemberMessageName,
  type MessageName,
  ORDER_BLANKS,
  type OrderMessageName,
} from "./mail-wording.ts";

/** What a message says. */
export interface MailContent {
  subject: string;
  text: string;
  html: string;
}

/** One email, ready to send. `messageId` is the same on every try. */
export interface Mail extends MailContent {
  messageId: string;
  from: { name: string; address: string };
  to: string;
  replyTo: string | undefined;
}

/** Plain text, which is put into the usual layout. */
export interface MessageWords {
  subject?: string;
  text?: string;
}

/** `false` turns a message off. A function writes the whole message, from what it is about and the usual one. */
export type MessageSetting<About = { order: Order; invoices: Invoice[] }> =
  false | MessageWords | ((context: About & { usual: MailContent }) => MailContent | Promise<MailContent>);

/** How email leaves, and what buyers are sent. Give `smtp` or `send`. */
export interface EmailSettings {
  /** The sender's address. The sender's name is `shop.name`. */
  from: string;
  /** Such as `smtps://user:password@mail.example` or `smtp://user:password@mail.example:587`. */
  smtp?: string;
  /** The default is true. False lets `smtp://` go on in clear text where the server offers no STARTTLS. */
  requireTls?: boolean;
  /** Sends in your own way, in place of SMTP. If it throws, it is called again with the same `messageId`. */
  send?(mail: Mail): unknown;
  /** Replaces or turns off each message to buyers. `false` turns them all off, and leaves email to the alerts. */
  messages?:
    | false
    | Partial<
        Record<OrderMessageName, MessageSetting> & Record<MemberMessageName, MessageSetting<{ membership: Membership }>>
      >;
  /** The messages in other languages, by language tag, for orders and memberships that have a `locale`. */
  translations?: Record<string, Partial<Record<MessageName, MessageWords>>>;
}

/** Where new cases are announced. */
export interface AlertSettings {
  /** Operators' addresses. They need `email`. */
  email?: string[];
  /** A chat's incoming webhook that takes `{"text": …}`. Keep it secret. */
  webhookUrl?: string;
}

const SMTP_HINT = "must be a URL such as smtps://user:password@mail.example, with the password percent-encoded";

const isSmtpUrl = orFalse((value) => {
  const { protocol, hostname, pathname, search, hash, username, password } = new URL(value);
  decodeURIComponent(username + password);
  return /^smtps?:$/.test(protocol) && hostname !== "" && /^\/?$/.test(pathname + search + hash);
});

function wordsOf(name: MessageName): z.ZodType<MessageWords> {
  const blanks = name in MEMBER_MESSAGES ? MEMBER_BLANKS : ORDER_BLANKS;
  const unknownBlank = new RegExp(`\\{(?!(${blanks.join("|")})\\})\\w*\\}`);
  const words = (lengthMax: number): z.ZodOptional<z.ZodString> =>
    text(lengthMax)
      .refine((value) => !unknownBlank.test(value), `may only have these in braces: ${blanks.join(", ")}`)
      .optional();
  return z.strictObject({ subject: words(200), text: words(5000) });
}

const isFunction = (value: unknown): boolean => typeof value === "function";

/** A union would hide what is wrong with the object behind "invalid input". */
export function orOff<Value>(schema: z.ZodType<Value>): z.ZodType<Value | false> {
  const unlessOff = z.preprocess((value) => (value === false ? null : value), schema.nullable());
  return unlessOff.transform((value) => value ?? false);
}

function settingOf(name: MessageName): z.ZodType<MessageSetting<never>> {
  return z.union([z.literal(false), wordsOf(name), z.custom<Extract<MessageSetting, CallableFunction>>(isFunction)], {
    error: "must be false, a function, or an object with `subject` or `text`",
  });
}

function eachMessage<Value>(
  schemaOf: (name: MessageName) => z.ZodType<Value>,
): z.ZodType<Record<string, Value | undefined>> {
  return z.strictObject(Object.fromEntries(MESSAGE_NAMES.map((name) => [name, schemaOf(name).optional()])));
}

export const emailSchema: z.ZodType<EmailSettings> = z
  .strictObject({
    from: emailAddress,
    smtp: z.string().refine(isSmtpUrl, SMTP_HINT).optional(),
    requireTls: z.boolean().optional(),
    send: z.custom<EmailSettings["send"]>(isFunction, "must be a function").optional(),
    messages: orOff(eachMessage(settingOf)).optional(),
    translations: z.record(locale, eachMessage(wordsOf)).optional(),
  })
  .refine(({ smtp, send }) => !smtp !== !send, "must have either `smtp` or `send`");

export const alertsSchema: z.ZodType<AlertSettings> = z
  .strictObject({ email: z.array(emailAddress).min(1).max(20).optional(), webhookUrl: httpUrl.optional() })
  .refine(({ email, webhookUrl }) => email ?? webhookUrl, "must have `email`, `webhookUrl` or both");

/** Null for a message that is off. */
export function messageSetting(
  email: EmailSettings | false | undefined,
  name: MessageName,
): Exclude<MessageSetting<never>, false> | null {
  if (!email || email.messages === false) return null;
  return (email.messages?.[name] ?? {}) || null;
}
