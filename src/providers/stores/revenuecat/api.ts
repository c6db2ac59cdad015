import { z } from "zod";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, type ProviderErrorKind, parseJson, readAnswer } from "../../contract/provider-error.ts";
import * as objects from "./objects.ts";
import type { Account } from "./settings.ts";

const KINDS: Record<number, ProviderErrorKind> = {
  400: "rejected",
  401: "credentials",
  403: "credentials",
  429: "throttled",
};

const failure = z.object({ type: z.string().optional(), message: z.string() });

interface List<Item> {
  items: Item[];
  next_page?: string | null;
}

/** RevenueCat's two APIs, for one account and one task. */
export class Api {
  readonly #account: Account;
  readonly #apiUrl: string;
  readonly #io: ProviderIo;

  constructor(account: Account, io: ProviderIo) {
    this.#account = account;
    this.#apiUrl = account.apiUrl ?? "https://api.revenuecat.com";
    this.#io = io;
  }

  /** One object of the project. Null only where RevenueCat says that there is none. */
  async find<Answer>(parts: string[], schema: z.ZodType<Answer>, query = ""): Promise<Answer | null> {
    // No encoding keeps an address from reading these as a step up.
    if (parts.some((part) => /^\.{0,2}$/.test(part))) return null;
    const path = [this.#account.projectId, ...parts].map(encodeURIComponent).join("/");
    return this.#get(`/v2/projects/${path}${query}`, schema);
  }

  /** A whole list, which is empty if its owner is unknown. */
  async list<Item>(parts: string[], item: z.ZodType<Item>, query = "?limit=100"): Promise<Item[]> {
    const first = await this.find(parts, objects.listOf(item), query);
    return first ? this.whole(first, item) : [];
  }

  /** A list's first page and all that follow. */
  async whole<Item>(first: List<Item>, item: z.ZodType<Item>): Promise<Item[]> {
    const items = [...first.items];
    const asked = new Set<string>();
    for (let next = first.next_page; next; ) {
      // It comes as a path or as a whole address. One on any other host would be given our key.
      const path = next.startsWith(this.#apiUrl) ? next.slice(this.#apiUrl.length) : next;
      const page = path.startsWith("/v2/") && !asked.has(next) ? await this.#get(path, objects.listOf(item)) : null;
      if (!page) throw new ProviderError("unavailable", "RevenueCat names a next page that can't be followed.");
      asked.add(next);
      items.push(...page.items);
      next = page.next_page;
    }
    return items;
  }

  /** This call creates a customer that doesn't exist, so give it only an id that API v2 gave. */
  async receipts(customerId: string): Promise<objects.Receipt[]> {
    return (await this.#get(`/v1/subscribers/${encodeURIComponent(customerId)}`, objects.receipts)) ?? [];
  }

  async #get<Answer>(path: string, schema: z.ZodType<Answer>): Promise<Answer | null> {
    const setting = path.startsWith("/v1/") ? "v1SecretKey" : "secretKey";
    const key = this.#account[setting];
    const headers = { authorization: `Bearer ${key}` };
    const { status, body } = await this.#io.request({ method: "GET", url: this.#apiUrl + path, headers });
    if (status === 200 || status === 201) return readAnswer(schema, parseJson(body));
    const error = failure.safeParse(parseJson(body)).data;
    if (status === 404 && error?.type === "resource_missing") return null;
    const reason = error?.message.replaceAll(key, "[secret key]").slice(0, 300) ?? "no reason given";
    throw new ProviderError(
      KINDS[status] ?? "unavailable",
      `RevenueCat answered ${status} to the ${setting}: ${reason}`,
    );
  }
}
