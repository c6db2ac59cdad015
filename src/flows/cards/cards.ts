import pLimit from "p-limit";
import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { accountWorkerName, type QueueWorker, queueWorker, type Retry, workOnEach } from "../../core/engine/worker.ts";
import type { Acting } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import { callProvider } from "../../core/settlement/provider-calls.ts";
import type { Sql } from "../../platform/database/database.ts";
import { type Leased, Queue } from "../../platform/database/queue.ts";
import { timestamp } from "../../platform/database/table.ts";
import { notFound, validate } from "../../platform/errors.ts";
import { id } from "../../platform/input.ts";
import { HOUR, MINUTE } from "../../platform/time.ts";
import type { StoredCard } from "../../providers/contract/adapter.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";

interface OwnedCard extends StoredCard {
  customerId: string;
  accountId: number;
  removed: boolean;
}

// Erasing a customer moves the provider's id for them onto the cards that have still to be removed.
const FIELDS = `t.token, t.details, t.customer_id as "customerId", t.account_id as "accountId", t.removed_at is not null as removed,
  coalesce(t.details ->> 'providerCustomerId',
    (select provider_id from paidonce.provider_customers c where (c.customer_id, c.account_id) = (t.customer_id, t.account_id))) as "providerCustomerId"`;

export async function findCard(sql: Sql, cardId: string): Promise<OwnedCard | undefined> {
  return (await sql.query<OwnedCard>(`select ${FIELDS} from paidonce.cards t where id = $1`, [cardId]))[0];
}

/** The card can't be charged from now on. The provider is told by a worker, however long that takes. */
export async function removeCard(engine: Engine, customerId: string, cardId: string, by?: Acting): Promise<void> {
  const [card] = await engine.db.query<{ accountId: number }>(
    `update paidonce.cards set due_at = case when removed_at is null then ${timestamp("$3")} else due_at end,
       removed_at = coalesce(removed_at, ${timestamp("$3")})
     where id = $1 and customer_id = $2 returning account_id as "accountId"`,
    [validate(id, cardId), validate(id, customerId), engine.clock.now()],
  );
  if (!card) throw notFound("card", cardId);
  await keepAction(engine, by, `removed the saved card ${cardId}`, { subjectId: customerId });
  engine.wake(accountWorkerName("cards", card.accountId));
}

const REMOVALS = new Queue<OwnedCard & Leased>(`
  update paidonce.cards t
  set lease = (select nextval('paidonce.stamps')), leased_until = $1::timestamptz + interval '20 s', tries = t.tries + 1
  where t.id = any(array(
    select t.id from paidonce.cards t
    where t.due_at <= $1 and (t.leased_until is null or t.leased_until <= $1) and t.account_id = $3
      and (select paused_at is null from paidonce.installation where one_row)
    order by t.due_at limit $2 for no key update skip locked))
  returning t.id, t.lease, t.tries, ${FIELDS}`);

const RETRY: Retry<Leased> = {
  firstMs: MINUTE,
  longestMs: HOUR,
  level: "warn",
  message: "a card's removal will be tried again",
  logged: ({ id }) => ({ cardId: id }),
};

const FORGET = `
  update paidonce.cards set token = '', details = '{}', due_at = null, lease = null, leased_until = null
  where id = $1 and removed_at is not null`;

export function cardWorker(engine: Engine, account: Account): QueueWorker {
  const oneAtATime = pLimit(1);
  const remove = async (card: OwnedCard & Leased): Promise<void> => {
    await callProvider(engine, account, { priority: "background" }, async (io) =>
      account.adapter.cards?.remove?.(card, io),
    ).catch((error) => {
      // A refusal means that the provider has no such card to remove.
      if (!(error instanceof ProviderError && error.kind === "rejected")) throw error;
    });
    await engine.db.query(FORGET, [card.id]);
  };
  return queueWorker(engine, {
    name: accountWorkerName("cards", account.id),
    queue: REMOVALS,
    values: [account.id],
    sizeMax: 10,
    batchesMax: 1,
    work: (cards) => workOnEach(engine, REMOVALS, cards, RETRY, (card) => oneAtATime(remove, card)),
  });
}
