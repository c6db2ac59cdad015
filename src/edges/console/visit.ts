import type { html } from "hono/html";
import type { Engine } from "../../core/engine/engine.ts";
import type { Operator } from "../../core/settings/console.ts";
import type { Library } from "../calls/library.ts";

export type Markup = ReturnType<typeof html>;

/** Whatever may be put into markup. Text is escaped, and `false` and null draw nothing. */
export type Content = Markup | string | number | false | null | undefined | Content[];

export type Query = Record<string, string | undefined>;

export interface Identity extends Required<Operator> {
  /** The host app signed them in, so it also signs them out. */
  fromHost: boolean;
}

/** One request by a signed-in operator. */
export interface Visit {
  library: Library;
  engine: Engine;
  operator: Identity;
  /** Within the console, such as `/orders`. */
  path: string;
  /** Empty values are left out. */
  query: Query;
  /** The record that the address names. */
  id: string;
  timeZone: string;
  now: number;
  /** The address of a console path. */
  href(path: string, query?: Query): string;
}

/** One page, apart from the frame that all share. */
export interface Screen {
  title: string;
  /** Drawn in place of the title, or beside it. */
  heading?: Content;
  lead?: Content;
  buttons?: Content;
  content: Content;
  /** The path of the section that it belongs to, when that isn't its own. */
  section?: string;
  /** What the link back to that section keeps. */
  sectionQuery?: Query;
  /** Where its times are not in the console's zone. */
  timeZone?: string;
  status?: number;
}

export type Show = (visit: Visit) => Promise<Screen | Response>;

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(given)}` : path;
}

/** A customer's id is the shop's own text, which may be `..`, so it can't go in a path. */
export function customerPath(id: string): string {
  return withQuery("/customer", { id });
}

const PAGE_SIZE = 25;

/** The named parts of the page's query, as a list call's. The library checks them, and names any that is wrong. */
export function filtersOf<Filters extends object>({ query }: Visit, ...names: (keyof Filters & string)[]): Filters {
  return Object.fromEntries([["limit", PAGE_SIZE], ...["cursor", ...names].map((name) => [name, query[name]])]);
}
