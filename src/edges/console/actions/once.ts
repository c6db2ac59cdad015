import { cachedPer, type Engine } from "../../../core/engine/engine.ts";
import { timestamp } from "../../../platform/database/table.ts";
import { PaidonceError } from "../../../platform/errors.ts";
import { DAY } from "../../../platform/time.ts";

/** How an action ended, as the page after it says. */
export interface Outcome {
  text: string;
  tone: "good" | "warn";
  /** The page to go on to, where that is not the one that the form came from. */
  path?: string;
}

export const FORM_KEY = /^[0-9a-f]{32}$/;

/** Outlasts a tab left open over a holiday. After that the library's own keys still guard the money. */
const KEPT_MS = 30 * DAY;

const CLAIM = `
  with pruned as (delete from paidonce.console_forms where sent_at < ${timestamp("$3")} - interval '${KEPT_MS} ms')
  insert into paidonce.console_forms (key, digest, sent_at) values ($1, $2, ${timestamp("$3")}) on conflict do nothing returning 1`;

const underWay = cachedPer((_: Engine) => new Map<string, Promise<void>>());

/**
 * Does a form's work once, however often the form is sent. A browser shows the answer to the second click of a double
 * click, so that one waits for the first. A form whose work failed may be sent again.
 */
export function once(engine: Engine, key: string, request: unknown, work: () => Promise<Outcome>): Promise<void> {
  const digest = engine.ids.derive("key", "form", JSON.stringify(request));
  const running = underWay(engine);
  const name = `${key} ${digest}`;
  return running.getOrInsertComputed(name, () =>
    claimAndWork(engine, key, digest, work).finally(() => running.delete(name)),
  );
}

async function claimAndWork(engine: Engine, key: string, digest: string, work: () => Promise<Outcome>): Promise<void> {
  const { db, clock } = engine;
  if ((await db.query(CLAIM, [key, digest, clock.now()])).length === 0) {
    if ((await sentForm(engine, key))?.digest === digest) return;
    throw new PaidonceError(
      "key_reused",
      "This form was already sent with other details, so nothing more was done. Go back, check the result, and start again.",
    );
  }
  const outcome = await work().catch(async (error) => {
    await db.query("delete from paidonce.console_forms where key = $1", [key]);
    throw error;
  });
  await db.query("update paidonce.console_forms set outcome = $2 where key = $1", [key, JSON.stringify(outcome)]);
}

interface SentForm {
  digest: string;
  outcome: Outcome | null;
}

async function sentForm({ db }: Engine, key: string): Promise<SentForm | undefined> {
  return (await db.query<SentForm>("select digest, outcome from paidonce.console_forms where key = $1", [key]))[0];
}

/** The address carries only the key, so a link can't be made to claim that something was done. */
export async function outcomeOf(engine: Engine, key = ""): Promise<Outcome | null> {
  const form = FORM_KEY.test(key) ? await sentForm(engine, key) : undefined;
  if (!form) return null;
  return (
    form.outcome ?? { text: "This was already sent, and has not finished. Reload to see how it stands.", tone: "warn" }
  );
}
