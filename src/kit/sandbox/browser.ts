import { isLoopback } from "../../edges/config/addresses.ts";
import { type NetworkRequest, systemNetwork } from "../../platform/network.ts";
import { SECOND } from "../../platform/time.ts";

/** A page as a browser with no script has it. It reads only the markup of the demo, our pages and the simulators'. */
export interface Page {
  url: string;
  html: string;
}

const ANSWER_WAIT_MS = 60 * SECOND;
const REDIRECTS_MAX = 10;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'" };

async function load(request: NetworkRequest, redirects = 0): Promise<Page> {
  if (!isLoopback(request.url)) throw new Error(`${new URL(request.url).host} is not on this machine.`);
  const { status, headers, body } = await systemNetwork(request, ANSWER_WAIT_MS);
  const { location } = headers;
  if (typeof location === "string" && redirects < REDIRECTS_MAX) {
    return load({ method: "GET", url: new URL(location, request.url).href }, redirects + 1);
  }
  if (status === 200) return { url: request.url, html: body };
  const alert = elements(body, "p").find((each) => attribute(each, "role") === "alert");
  const says = alert ? ` The page says: ${textOf(alert)}` : "";
  const remedy = /<input id="email"[^>]*aria-invalid/.test(body) ? " Create the order with `customer.email`." : "";
  throw new Error(`${request.method} ${new URL(request.url).pathname} was answered with ${status}.${says}${remedy}`);
}

export function visit(url: string): Promise<Page> {
  return load({ method: "GET", url });
}

/** The first value of an attribute in some markup. */
export function attribute(markup: string, name: string): string | undefined {
  const value = new RegExp(`\\s${name}="([^"]*)"`).exec(markup)?.[1];
  return value && unescaped(value);
}

function unescaped(text: string): string {
  return text.replace(/&(amp|lt|gt|quot|#39);/g, (entity, key) => ENTITIES[key] ?? entity);
}

function elements(markup: string, tag: string): string[] {
  return markup.match(new RegExp(`<${tag}[\\s>].*?</${tag}>`, "gs")) ?? [];
}

function textOf(element: string): string {
  return unescaped(element.replace(/<[^>]*>/g, "")).trim();
}

function reads(element: string, label: string): boolean {
  return textOf(element).startsWith(label);
}

/** Follows the first link whose text starts with `label`. */
export function follow(page: Page, label: string): Promise<Page> {
  const href = attribute(elements(page.html, "a").find((link) => reads(link, label)) ?? "", "href");
  if (!href) throw new Error(`${new URL(page.url).pathname} has no link "${label}".`);
  return visit(new URL(href, page.url).href);
}

export function hasButton({ html }: Page, label: string): boolean {
  return elements(html, "button").some((button) => reads(button, label));
}

/** Presses the first button whose text starts with `label`, with the radio buttons of `choices` picked. */
export function press(page: Page, label: string, choices: Record<string, string> = {}): Promise<Page> {
  for (const form of elements(page.html, "form")) {
    const button = elements(form, "button").find((each) => reads(each, label));
    if (!button) continue;
    const fields = new URLSearchParams();
    for (const control of [...(form.match(/<input[^>]*>/g) ?? []), button]) {
      const [name, value = ""] = [attribute(control, "name"), attribute(control, "value")];
      if (name && (attribute(control, "type") !== "radio" || choices[name] === value)) fields.append(name, value);
    }
    const url = new URL(attribute(form.slice(0, form.indexOf(">")), "action") ?? page.url, page.url).href;
    const headers = { "content-type": "application/x-www-form-urlencoded", origin: new URL(page.url).origin };
    return load({ method: "POST", url, headers, body: String(fields) });
  }
  throw new Error(`${new URL(page.url).pathname} has no button "${label}".`);
}
