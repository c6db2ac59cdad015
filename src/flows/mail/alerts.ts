import type { Engine } from "../../core/engine/engine.ts";
import type { ClaimedNotice } from "../../core/records/notices.ts";
import { OPERATORS_CHAT, OPERATORS_EMAIL } from "../../core/settings/destinations.ts";
import type { EmailSettings } from "../../core/settings/mail.ts";
import type { Case } from "../../core/shapes/orders.ts";
import { allFinished } from "../../platform/collections.ts";
import { MINUTE, SECOND } from "../../platform/time.ts";
import type { GroupDestination } from "../notices/deliver.ts";
import { assertTaken } from "../notices/failures.ts";
import { layOut, oneLine } from "./layout.ts";
import { sendMail } from "./transport.ts";

/** The first case is announced at once. Those that follow it within this time share one message. */
const GAP_MS = MINUTE;

const CHAT_TIMEOUT_MS = 15 * SECOND;

/** Together these keep a message inside the 2,000 characters that the strictest chats take. */
const KINDS_SHOWN_MAX = 5;
const SUMMARY_LENGTH_MAX = 200;

interface Digest {
  title: string;
  /** One for each kind of case, with the first of its kind as the example. */
  lines: string[];
  url: string;
}

/** The ways that this process has of telling operators about new cases. */
export function alertDestinations(engine: Engine): GroupDestination[] {
  const { alerts, email } = engine.settings;
  const { email: addresses, webhookUrl } = alerts || {};
  const senders = {
    [OPERATORS_EMAIL]: email && addresses && ((group: ClaimedNotice[]) => mail(engine, email, addresses, group)),
    [OPERATORS_CHAT]: webhookUrl && ((group: ClaimedNotice[]) => post(engine, webhookUrl, group)),
  };
  return Object.entries(senders).flatMap(([name, sendGroup]) =>
    sendGroup ? [{ name, gapMs: GAP_MS, sendGroup }] : [],
  );
}

function digestOf({ settings }: Engine, group: ClaimedNotice[]): Digest {
  const cases = group.map(({ body }): Case => JSON.parse(body).data.case);
  const kinds = [...Map.groupBy(cases, ({ kind }) => kind).values()].sort((a, b) => b.length - a.length);
  const lines = kinds.slice(0, KINDS_SHOWN_MAX).map(([{ kind, summary, id, orderId }, ...others]) => {
    const words = oneLine(summary).slice(0, SUMMARY_LENGTH_MAX).toWellFormed();
    return `${kind}: ${words} (${orderId ?? id})${others.length > 0 ? `, and ${others.length} more like it` : ""}`;
  });
  const rest = kinds.slice(KINDS_SHOWN_MAX).flat().length;
  return {
    title: cases.length === 1 ? "1 new payment case needs a person" : `${cases.length} new payment cases need a person`,
    lines: rest > 0 ? [...lines, `and ${rest} of other kinds`] : lines,
    url: `${settings.publicUrl}/console/cases`,
  };
}

async function mail(engine: Engine, email: EmailSettings, addresses: string[], group: ClaimedNotice[]): Promise<void> {
  const { title, lines, url } = digestOf(engine, group);
  const link = { label: "Open the cases", url };
  const footer = "`paidonce cases` lists them too.";
  const content = layOut({ subject: title, sender: title, paragraphs: lines, facts: [], link, footer });
  const id = engine.ids.derive(
    "ntc",
    "digest",
    group
      .map((notice) => notice.id)
      .sort()
      .join(),
  );
  const tries = addresses.map((to) => sendMail(engine, email, { id, to }, content));
  const failures = (await Promise.allSettled(tries)).filter((outcome) => outcome.status === "rejected");
  // One address that fails must not cause the alert to be resent to the others.
  if (failures.length === tries.length) await allFinished(tries);
  for (const { reason } of failures) engine.log.error({ error: reason.message }, "an operator could not be emailed");
}

/** Inside a code block nothing is a link, an emphasis or a mention. */
function asChatText(text: string): string {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return `\`\`\`\n${escaped.replaceAll("`", "'").replace(/@|:(?=\/\/)/g, "$&\u200b")}\n\`\`\``;
}

async function post(engine: Engine, webhookUrl: string, group: ClaimedNotice[]): Promise<void> {
  const { title, lines, url } = digestOf(engine, group);
  const body = JSON.stringify({ text: `${title}\n${asChatText(lines.join("\n"))}\n${url}` });
  const headers = { "content-type": "application/json" };
  const response = await engine.network({ method: "POST", url: webhookUrl, headers, body }, CHAT_TIMEOUT_MS);
  assertTaken("the chat's webhook", response);
}
