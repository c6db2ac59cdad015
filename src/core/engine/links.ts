import { createHmac } from "node:crypto";
import { batcher, joinable } from "../../platform/batcher.ts";
import type { Database } from "../../platform/database/database.ts";
import { timestamp } from "../../platform/database/table.ts";
import type { Random } from "../../platform/random.ts";
import { type Clock, type Instant, SECOND } from "../../platform/time.ts";
import { signatureMatches } from "../../providers/adapter-kit/signatures.ts";

const TOKEN = /^(([0-9a-f]{24})[0-9a-f]{32})([0-9a-f]{32})?$/;

/** The slash before a token may be written %2f, whose digits are no part of it. */
const TOKENS_IN_TEXT = /(?<!%|%2)[0-9a-f]{56}(?:[0-9a-f]{32})?/g;

/** For how long after a rotation a process may still hand out old links. */
export const LINKS_STALE_MS = 2 * SECOND;

const READ = `select link_secret as "linkSecret" from paidonce.installation`;

// An id begins with its kind, so an order's token never opens an invoice, nor the other way round.
const mac = (secret: string, id: string): string =>
  createHmac("sha256", secret).update(`pay ${id}`).digest("hex").slice(0, 32);

/** Ends every link, and gives each order and invoice a new one. Tells whether there was an installation to do it to. */
export async function rotateLinks(db: Database, random: Random, now: Instant): Promise<boolean> {
  const sql = `
    with ended as (delete from paidonce.customer_links)
    update paidonce.installation set link_secret = $1, links_rotated_at = ${timestamp("$2")} returning 1`;
  return (await db.query(sql, [random(64), now])).length > 0;
}

/**
 * The addresses that we hand out. A pay token is its order's id and a MAC, so a guessed one costs no query.
 * Once links have been rotated, a second MAC follows, under a secret that each rotation replaces.
 */
export class Links {
  readonly #publicUrl: string;
  readonly #secret: string;
  readonly #clock: Clock;
  readonly #db: Database;
  readonly #readShared = batcher<null, void>({ sizeMax: Infinity, run: () => this.#read().then(() => []) });
  readonly #reads = { begun: 0, applied: 0 };
  // A caller may be holding the last of the app's connections.
  readonly #refresh = joinable(() => this.#db.unqueued(() => this.#read()));
  #linkSecret: string | null;
  #readAt: Instant;

  constructor(
    { db, clock }: { db: Database; clock: Clock },
    publicUrl: string,
    { secret, linkSecret }: { secret: string; linkSecret: string | null },
  ) {
    this.#publicUrl = publicUrl;
    this.#secret = secret;
    this.#clock = clock;
    this.#linkSecret = linkSecret;
    this.#readAt = clock.now();
    this.#db = db;
  }

  async #read(): Promise<void> {
    const [number, askedAt] = [++this.#reads.begun, this.#clock.now()];
    const [row] = await this.#db.query<{ linkSecret: string | null }>(READ);
    if (number < this.#reads.applied) return;
    this.#reads.applied = number;
    this.#linkSecret = row?.linkSecret ?? null;
    this.#readAt = askedAt;
  }

  /** Learns of a rotation by another process. Await it before work that hands out links. */
  async keepFresh(): Promise<void> {
    if (Math.abs(this.#clock.now() - this.#readAt) >= LINKS_STALE_MS) await this.#refresh();
  }

  #firstToken(id: string): string {
    return id.slice(id.indexOf("_") + 1) + mac(this.#secret, id);
  }

  #token(id: string): string {
    return this.#firstToken(id) + (this.#linkSecret === null ? "" : mac(this.#linkSecret, id));
  }

  #idOf(kind: "ord" | "inv", token: string): string | null {
    const [, first = "", digits] = TOKEN.exec(token) ?? [];
    const id = `${kind}_${digits}`;
    return signatureMatches(first, this.#firstToken(id)) ? id : null;
  }

  /** Null unless the token begins as one that we made. It may have been replaced since: see `opens`. */
  orderIdOf(token: string): string | null {
    return this.#idOf("ord", token);
  }

  invoiceIdOf(token: string): string | null {
    return this.#idOf("inv", token);
  }

  /** Whether this is the token of that order or invoice now. It asks the database, so a rotation holds at once in every process. */
  async opens(id: string, token: string): Promise<boolean> {
    await this.#readShared(null);
    return signatureMatches(token, this.#token(id));
  }

  #replaceIn(text: string, replacement: (orderId: string) => string): string {
    return text.replace(TOKENS_IN_TEXT, (token) => {
      const orderId = this.orderIdOf(token);
      return orderId ? replacement(orderId) : token;
    });
  }

  /** Replaces the pay links in text that was stored before a rotation with today's. */
  renewedIn(text: string): string {
    return this.#linkSecret === null ? text : this.#replaceIn(text, (orderId) => this.#token(orderId));
  }

  /** Hides pay links from a read-only caller, since a pay link can start checkouts and set the buyer's address. */
  withheldFrom(text: string): string {
    return this.#replaceIn(text, () => "withheld");
  }

  pay(orderId: string): string {
    return `${this.#publicUrl}/pay/${this.#token(orderId)}`;
  }

  /** Where a provider sends the buyer back to. */
  return(orderId: string): string {
    return `${this.pay(orderId)}/return`;
  }

  /** For a charge, which has no browser. No rotation changes it, as a retry must repeat its request exactly. */
  lastingReturn(orderId: string): string {
    return `${this.#publicUrl}/pay/${this.#firstToken(orderId)}/return`;
  }

  /** The one address for providers that send buyers back only to addresses that are listed with them. */
  fixedReturn(): string {
    return `${this.#publicUrl}/pay/return`;
  }

  /** Where a provider's "back" link leads. */
  back(orderId: string): string {
    return `${this.pay(orderId)}/back`;
  }

  /** It is under /pay, which is what shops have opened to the public. */
  invoice(invoiceId: string): string {
    return `${this.#publicUrl}/pay/invoices/${this.#token(invoiceId)}`;
  }

  /** A member's link is this, and a token. */
  member(): string {
    return `${this.#publicUrl}/pay/member`;
  }

  webhook(accountName: string): string {
    return `${this.#publicUrl}/webhooks/${accountName}`;
  }
}
