import { hash } from "node:crypto";
import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import { buyerNotice } from "../../core/records/mail.ts";
import { writeNotices } from "../../core/records/notices.ts";
import { BUYER } from "../../core/settings/destinations.ts";
import type { CustomerLink } from "../../core/shapes/customers.ts";
import { instant, timestamp } from "../../platform/database/table.ts";
import { validate } from "../../platform/errors.ts";
import { id, text } from "../../platform/input.ts";
import { DAY, HOUR, type Instant, isoTime, MINUTE } from "../../platform/time.ts";
import { httpUrl } from "../../providers/adapter-kit/settings.ts";

/** Long enough for mail that is read at the weekend. Its page can then send another. */
const MAILED_LINK_MS = 7 * DAY;

/** An expired link is remembered for this long, so that last year's mail still leads somewhere. */
const REMEMBERED_MS = 400 * DAY;

const TOKEN_DIGITS = 48;

export const linkInput = z.strictObject({
  /** How long it works. The default is an hour, and the most is a week. */
  minutes: z
    .int()
    .min(1)
    .max(MAILED_LINK_MS / MINUTE)
    .default(60),
  /** Where the page's way back to the shop leads. */
  returnUrl: text(2000).pipe(httpUrl).optional(),
});

export interface StoredLink {
  customerId: string;
  /** The membership whose mail carried it. */
  membershipId: string | null;
  returnUrl: string | null;
  expiresAt: Instant;
}

// Each new link clears away a few old ones, so no worker is needed.
const INSERT = `
  with forgotten as (
    delete from paidonce.customer_links where hash = any(array(
      select hash from paidonce.customer_links where expires_at < ${timestamp("$6")} limit 10 for update skip locked)))
  insert into paidonce.customer_links (hash, customer_id, membership_id, return_url, expires_at)
  values ($1, $2, $3, $4, ${timestamp("$5")})`;

async function store(engine: Engine, link: StoredLink): Promise<string> {
  const { db, clock, links, random } = engine;
  const { customerId, membershipId, returnUrl, expiresAt } = link;
  const token = random(TOKEN_DIGITS);
  const forgetBefore = clock.now() - REMEMBERED_MS;
  await db.query(INSERT, [hash("sha256", token), customerId, membershipId, returnUrl, expiresAt, forgetBefore]);
  return `${links.member()}/${token}`;
}

export async function createCustomerLink(
  engine: Engine,
  customerId: string,
  input: z.input<typeof linkInput> = {},
  by?: Acting,
): Promise<CustomerLink> {
  const { minutes, returnUrl = null } = validate(linkInput, input);
  const expiresAt = engine.clock.now() + minutes * MINUTE;
  const url = await store(engine, { customerId: validate(id, customerId), membershipId: null, returnUrl, expiresAt });
  await keepAction(engine, by, "made a link to the customer's page", { subjectId: customerId });
  return { url, expiresAt: isoTime(expiresAt) };
}

export function createMailedLink(engine: Engine, membership: { id: string; customerId: string }): Promise<string> {
  const { id: membershipId, customerId } = membership;
  return store(engine, { customerId, membershipId, returnUrl: null, expiresAt: engine.clock.now() + MAILED_LINK_MS });
}

const FIND = `
  select customer_id as "customerId", membership_id as "membershipId", return_url as "returnUrl",
    ${instant("expires_at")} as "expiresAt"
  from paidonce.customer_links where hash = $1`;

/** It may have expired. */
export async function findLink({ db }: Engine, token: string): Promise<StoredLink | undefined> {
  if (token.length !== TOKEN_DIGITS) return undefined;
  return (await db.query<StoredLink>(FIND, [hash("sha256", token)]))[0];
}

/** Mails a new link to the member, at most once in each hour. */
export async function mailNewLink(engine: Engine, membershipId: string): Promise<void> {
  const now = engine.clock.now();
  const hour = Math.floor(now / HOUR);
  // It is in the membership's stream, where erasing finds it, and below the numbers that the shop's notices take.
  const place = { id: `${membershipId} link ${hour}`, stream: membershipId, sequence: -hour };
  await writeNotices(engine.db, [
    buyerNotice(engine, place, { message: "memberLink", membershipId, about: "link" }, now),
  ]);
  engine.wake(`notices:${BUYER}`);
}
