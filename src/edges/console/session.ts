import { hash, timingSafeEqual } from "node:crypto";
import type { Context } from "hono";
import { deleteCookie, getSignedCookie, setSignedCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import type { Engine } from "../../core/engine/engine.ts";
import { operatorSchema } from "../../core/settings/console.ts";
import { required } from "../../platform/collections.ts";
import { timestamp } from "../../platform/database/table.ts";
import { PaidonceError, validate } from "../../platform/errors.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../platform/time.ts";
import type { Identity } from "./visit.ts";

type Account = Engine["settings"]["console"]["operators"][number];

const COOKIES = {
  /** Outlasts a working day. */
  session: { name: "paidonce_session", lifeMs: 12 * HOUR },
  /** Marks a browser that has signed in before. It grants nothing, but has its own limit of sign-in tries. */
  browser: { name: "paidonce_browser", lifeMs: 180 * DAY },
};

type Purpose = keyof typeof COOKIES;

const TRIES_A_MINUTE_MAX = 5;

/** Tries are counted in 4,096 buckets, which limits the rows that unknown visitors can add. */
const BUCKET_DIGITS = 3;

export function consolePath(publicUrl: string): string {
  return `${new URL(publicUrl).pathname.replace(/\/$/, "")}/console`;
}

function cookieOptions({ settings: { publicUrl } }: Engine): CookieOptions {
  // Lax, so that a link in an alert opens its case. Nothing changes on a GET.
  return { path: consolePath(publicUrl), httpOnly: true, sameSite: "Lax", secure: publicUrl.startsWith("https:") };
}

const signingKey = ({ ids }: Engine, purpose: Purpose): string => ids.derive("key", "console cookie", purpose);

/** A keyed hash of the name and password, so that changing either ends the operator's sessions. */
const fingerprintOf = ({ ids }: Engine, { name, password }: Account): string =>
  ids.derive("key", "operator", name, password);

/** Who a genuine cookie that has not expired was given to, and the digest of its id. */
async function readCookie(
  c: Context,
  engine: Engine,
  purpose: Purpose,
): Promise<{ account: Account; digest: string } | undefined> {
  const value = await getSignedCookie(c, signingKey(engine, purpose), COOKIES[purpose].name);
  const [fingerprint = "", endsAt, id = ""] = (value || "").split(":");
  if (!(Number(endsAt) > engine.clock.now())) return undefined;
  const account = engine.settings.console.operators.find((each) => same(fingerprintOf(engine, each), fingerprint));
  return account && { account, digest: hash("sha256", id) };
}

function issue(c: Context, engine: Engine, purpose: Purpose, account: Account, id = ""): Promise<void> {
  const { name, lifeMs } = COOKIES[purpose];
  const value = `${fingerprintOf(engine, account)}:${engine.clock.now() + lifeMs}:${id}`;
  const options = { ...cookieOptions(engine), maxAge: lifeMs / SECOND };
  return setSignedCookie(c, name, value, signingKey(engine, purpose), options);
}

const START_SESSION = `
  with pruned as (delete from paidonce.console_sessions where ends_at < ${timestamp("$2")})
  insert into paidonce.console_sessions (digest, ends_at) values ($1, ${timestamp("$3")})`;

async function startSession(c: Context, engine: Engine, account: Account): Promise<void> {
  // The browser is about to forget any cookie that it has, and could then never sign that one out.
  await endSession(c, engine);
  const [id, now] = [engine.random(32), engine.clock.now()];
  await engine.db.query(START_SESSION, [hash("sha256", id), now, now + COOKIES.session.lifeMs]);
  await issue(c, engine, "session", account, id);
}

async function endSession(c: Context, engine: Engine): Promise<void> {
  const session = await readCookie(c, engine, "session");
  if (session) await engine.db.query("delete from paidonce.console_sessions where digest = $1", [session.digest]);
}

// Digests have one length, so the comparison doesn't tell a length either.
function same(known: string, given: string): boolean {
  return timingSafeEqual(hash("sha256", known, "buffer"), hash("sha256", given, "buffer"));
}

export async function identityOf(c: Context, engine: Engine): Promise<Identity | null> {
  const known = await engine.settings.console.identify?.(c.req.raw);
  if (known) return { ...validate(operatorSchema, known, "invalid_config"), fromHost: true };
  const session = await readCookie(c, engine, "session");
  if (!session) return null;
  const { account, digest } = session;
  const rows = await engine.db.query("select from paidonce.console_sessions where digest = $1", [digest]);
  return rows.length > 0 ? { name: account.name, role: account.role, fromHost: false } : null;
}

// A process whose clock is behind must not start the count again.
const COUNT_TRY = `
  insert into paidonce.sign_in_tries as t values ($1, $2, 1)
  on conflict (bucket) do update
    set count = case when t.minute < $2 then 1 else least(t.count, ${TRIES_A_MINUTE_MAX}) + 1 end, minute = greatest(t.minute, $2)
  returning count`;

const plainName = (name: string): string => name.trim().toLowerCase();

/** A wrong name and a wrong password take the same steps and get the same answer. */
export async function signIn(c: Context, engine: Engine, typedName: string, password: string): Promise<void> {
  const { db, ids, clock, log, settings } = engine;
  const name = plainName(typedName);
  const returning = (await readCookie(c, engine, "browser"))?.account;
  const bucket =
    returning && plainName(returning.name) === name
      ? `known ${name}`
      : ids.derive("key", "sign-in", name).slice(-BUCKET_DIGITS);
  // Counted before it is checked, so that guesses sent side by side get no more tries.
  const [row] = await db.query<{ count: number }>(COUNT_TRY, [bucket, Math.floor(clock.now() / MINUTE)]);
  const { count } = required(row, "the count of tries");
  if (count > TRIES_A_MINUTE_MAX)
    throw new PaidonceError("too_many_attempts", "There were too many tries. Wait a minute, then try again.");

  const given = JSON.stringify([name, password]);
  const [account] = settings.console.operators.filter((each) =>
    same(JSON.stringify([plainName(each.name), each.password]), given),
  );
  if (!account) {
    if (count === TRIES_A_MINUTE_MAX) log.warn({ tries: count }, "sign-ins to the console keep failing");
    throw new PaidonceError("unauthorized", "The name or the password is wrong.");
  }
  await db.query("update paidonce.sign_in_tries set count = greatest(count - 1, 0) where bucket = $1", [bucket]);
  log.info({ operator: account.name }, "an operator signed in to the console");
  await startSession(c, engine, account);
  await issue(c, engine, "browser", account);
}

export async function signOut(c: Context, engine: Engine): Promise<void> {
  await endSession(c, engine);
  deleteCookie(c, COOKIES.session.name, cookieOptions(engine));
}

/** Guards against CSRF by the browser's own headers, which no page can forge. A request without them is refused. */
export function refuseOtherSites({ req }: Context, publicUrl: string): void {
  const site = req.header("sec-fetch-site");
  if (site ? site === "same-origin" : req.header("origin") === new URL(publicUrl).origin) return;
  throw new PaidonceError(
    "forbidden",
    `This form did not come from the console, so nothing was done. Open ${publicUrl}/console and try again there.`,
  );
}
