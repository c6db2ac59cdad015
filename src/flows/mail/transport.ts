import { domainToASCII } from "node:url";
import type { Engine } from "../../core/engine/engine.ts";
import type { EmailSettings, Mail, MailContent } from "../../core/settings/mail.ts";
import { messageOf } from "../../platform/errors.ts";
import { MINUTE, SECOND, within } from "../../platform/time.ts";
import { OverQuota, Refused } from "../notices/failures.ts";
import { oneLine } from "./layout.ts";

/** A server that filters as it receives can take most of a minute to answer. */
const TIMEOUTS = { connectionTimeout: 15 * SECOND, greetingTimeout: 30 * SECOND, socketTimeout: MINUTE };

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

/** `id` makes the Message-ID, so it must be the same on every try. */
export async function sendMail(
  { settings: { shop }, clock }: Engine,
  { from, send, smtp = "", requireTls = true }: EmailSettings,
  { id, to }: { id: string; to: string },
  { subject, text, html }: MailContent,
): Promise<void> {
  const mail: Mail = {
    messageId: `<${id}@${domainToASCII(from.slice(from.indexOf("@") + 1))}>`,
    from: { name: oneLine(shop.name ?? ""), address: from },
    to,
    replyTo: shop.supportEmail,
    subject: oneLine(subject),
    text,
    html,
  };
  try {
    if (send) await within(clock, MINUTE, "`email.send`", async () => send(mail));
    else await sendOverSmtp(new URL(smtp), requireTls, mail);
  } catch (error) {
    throw isSendersQuota(messageOf(error)) ? new OverQuota(messageOf(error)) : error;
  }
}

async function sendOverSmtp(url: URL, requireTls: boolean, mail: Mail): Promise<void> {
  const { createTransport } = await import("nodemailer");
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const secure = url.protocol === "smtps:";
  const local = LOOPBACK.test(host);
  const transport = createTransport({
    host,
    port: Number(url.port) || (secure ? 465 : 587),
    secure,
    requireTLS: requireTls && !local,
    ignoreTLS: local,
    auth: url.username ? { user: decodeURIComponent(url.username), pass: decodeURIComponent(url.password) } : undefined,
    disableFileAccess: true,
    disableUrlAccess: true,
    ...TIMEOUTS,
  });
  // As text, an address would be parsed as a list of them.
  const one = (address: string): Mail["from"] => ({ name: "", address });
  const addresses = { to: one(mail.to), replyTo: mail.replyTo && one(mail.replyTo) };
  await transport
    .sendMail({ ...mail, ...addresses, headers: { "Auto-Submitted": "auto-generated" } })
    .catch((error) => {
      throw isAboutThisMessage(error) ? new Refused(error.message) : error;
    });
}

const QUOTA =
  /\b5\.4\.5\b|quota|(sending|relay|rate|daily|hourly) limit|credits exceeded|too many (messages|e?mails)|per (hour|day)/i;

const FULL_MAILBOX = /\b[45]\.2\.2\b|mailbox/i;

/** Servers report a spent quota with the codes of a permanent failure, at any stage, so only the text tells it apart. */
function isSendersQuota(answer: string): boolean {
  return QUOTA.test(answer) && !FULL_MAILBOX.test(answer);
}

/** A refused sign-in or sender is a fault in the settings, which a person can mend while the mail waits. */
function isAboutThisMessage({ command, responseCode = 0 }: { command?: string; responseCode?: number }): boolean {
  return (command === "RCPT TO" || command === "DATA") && responseCode >= 550;
}
