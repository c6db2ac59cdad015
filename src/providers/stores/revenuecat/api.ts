import { z } from "zod";
import { describeFailure, kindOfStatus, ProviderApi } from "../../adapter-kit/calls.ts";
import { allRows, followPages } from "../../adapter-kit/paging.ts";
import { ProviderError, parseJson, readAnswer } from "../../contract/provider-error.ts";
import * as objects from "./objects.ts";
import type { Account } from "./settings.ts";

const failure = z.object({ type: z.string().optional(), message: z.string() });

interface List<Item> {
  items: Item[];
  next_page?: string | null;
}

/** RevenueCat's two APIs. */
export class Api extends ProviderApi<Account> {
  /** One object of the project. Null only where RevenueCat says that there is none. */
  async find<Answer>(parts: string[], schema: z.ZodType<Answer>, query = ""): Promise<Answer | null> {
    // An id of "." or ".." would change the path, even when encoded.
    if (parts.some((part) => /^\.{0,2}$/.test(part))) return null;
    const path = [this.account.projectId, ...parts].map(encodeURIComponent).join("/");
    return this.#get(`/v2/projects/${path}${query}`, schema);
  }

  /** A whole list, which is empty if its owner is unknown. */
  async list<Item>(parts: string[], item: z.ZodType<Item>, query = "?limit=100"): Promise<Item[]> {
    const first = await this.find(parts, objects.listOf(item), query);
    return first ? this.allItems(first, item) : [];
  }

  /** A list's first page and all that follow. */
  allItems<Item>(first: List<Item>, item: z.ZodType<Item>): Promise<Item[]> {
    const { apiUrl } = this.account;
    const pages = followPages<Item>("RevenueCat's list", async (path) => {
      const page = path ? await this.#get(path, objects.listOf(item)) : first;
      if (!page) throw new ProviderError("unavailable", "RevenueCat names a next page that can't be followed.");
      // It comes as a path or as a whole address. One on any other host would be given our key.
      const next = page.next_page?.startsWith(apiUrl) ? page.next_page.slice(apiUrl.length) : page.next_page;
      return { rows: page.items, hasMore: Boolean(page.next_page), next: next?.startsWith("/v2/") ? next : null };
    });
    return allRows(pages);
  }

  /** This call creates a customer that doesn't exist, so give it only an id that API v2 gave. */
  async receipts(customerId: string): Promise<objects.Receipt[]> {
    return (await this.#get(`/v1/subscribers/${encodeURIComponent(customerId)}`, objects.receipts)) ?? [];
  }

  async #get<Answer>(path: string, schema: z.ZodType<Answer>): Promise<Answer | null> {
    const setting = path.startsWith("/v1/") ? "v1SecretKey" : "secretKey";
    const key = this.account[setting];
    const headers = { authorization: `Bearer ${key}` };
    const { status, body } = await this.sendJson("GET", this.account.apiUrl + path, headers);
    if (status === 200 || status === 201) return readAnswer(schema, parseJson(body));
    const error = failure.safeParse(parseJson(body)).data;
    if (status === 404 && error?.type === "resource_missing") return null;
    const reason = error?.message.replaceAll(key, "[secret key]");
    const kind = status === 403 ? "credentials" : kindOfStatus(status, status === 400);
    throw new ProviderError(kind, describeFailure("RevenueCat", `${status} to the ${setting}`, reason));
  }
}
