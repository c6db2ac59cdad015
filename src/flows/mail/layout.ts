import { html } from "hono/html";
import type { MailContent } from "../../core/settings/mail.ts";

/** A message before it is laid out. Every field is plain text. */
export interface Letter {
  subject: string;
  sender: string;
  paragraphs: string[];
  facts: [label: string, value: string][];
  link: { label: string; url: string } | null;
  /** Plainer links, below the button. */
  documents?: { label: string; url: string }[];
  footer: string | null;
  /** Without it the message is in English, and plain. */
  look?: { language: string; direction: string; logoUrl: string | null; brand: string; onBrand: string };
}

const PLAIN = { language: "en", direction: "ltr", logoUrl: null, brand: "#1b1f24", onBrand: "#fff" };

/** Leaves nothing that could start a header, a line of its own, or text that runs backwards. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim();
}

// Styles are inline, because mail programs drop the rest.
const MUTED = "color:#57606a";
const CELL = "padding:8px 0;border-top:1px solid #e4e7eb;vertical-align:top;overflow-wrap:anywhere";

export function layOut({ subject, sender, paragraphs, link, documents = [], footer, ...letter }: Letter): MailContent {
  const { language, direction, logoUrl, brand, onBrand } = letter.look ?? PLAIN;
  const [start, end] = direction === "rtl" ? ["right", "left"] : ["left", "right"];
  const facts = letter.facts.map((fact) => fact.map(oneLine));
  const blocks = [
    ...paragraphs,
    facts.map((fact) => fact.join(": ")).join("\n"),
    link && `${link.label}: ${link.url}`,
    documents.map(({ label, url }) => `${label}: ${url}`).join("\n"),
    [oneLine(sender), footer].filter(Boolean).join("\n"),
  ];
  const rows = facts.map(
    ([label, value]) =>
      html`<tr><td dir="auto" align="${start}" style="${CELL};${MUTED}">${label}</td><td dir="auto" align="${end}" style="${CELL};padding-${start}:16px">${value}</td></tr>\n`,
  );
  const page = html`<!doctype html>
<html lang="${language}" dir="${direction}"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>${oneLine(subject)}</title></head>
<body style="margin:0;padding:24px 12px;background:#f4f5f7;color:#1b1f24;font:16px/1.5 system-ui,Arial,sans-serif">
<div lang="${language}" dir="${direction}" style="max-width:520px;margin:0 auto;padding:28px;background:#ffffff;border-radius:12px;border-top:4px solid ${brand}">
${logoUrl && html`<img src="${logoUrl}" alt="" height="36" style="display:block;max-width:160px;margin:0 0 12px">`}
<h1 dir="auto" style="margin:0 0 16px;font-size:20px;text-align:${start}">${oneLine(sender)}</h1>
${paragraphs.map((paragraph) => html`<p dir="auto" style="margin:0 0 16px;white-space:pre-line">${paragraph}</p>\n`)}
<table style="width:100%;border-collapse:collapse;font-size:15px">${rows}</table>
${link && html`<p style="margin:20px 0 0"><a href="${link.url}" style="display:inline-block;padding:11px 20px;border-radius:8px;background:${brand};color:${onBrand};text-decoration:none">${link.label}</a></p>`}
${documents.map(({ label, url }) => html`<p dir="auto" style="margin:16px 0 0"><a href="${url}" style="color:#1b1f24">${label}</a></p>\n`)}
${footer && html`<p dir="auto" style="margin:24px 0 0;font-size:14px;${MUTED}">${footer}</p>`}
</div></body></html>`;
  return { subject, text: `${blocks.filter(Boolean).join("\n\n")}\n`, html: String(page) };
}
