import { expect, test } from "vitest";
import { buy, createStage, expectOneShipment, start } from "./support.ts";

/** The first commit of a change to each of the shop's tables fails. A sequence remembers that through the rollback. */
const FAIL_FIRST_COMMITS = `
  create sequence baskets_tries;
  create sequence shipments_tries;
  create function fail_first() returns trigger language plpgsql as $$ begin
    if nextval(tg_table_name || '_tries') = 1 then raise 'the first commit fails'; end if;
    return null;
  end $$;
  create constraint trigger fails after update on baskets initially deferred for each row execute function fail_first();
  create constraint trigger fails after insert on shipments initially deferred for each row execute function fail_first()`;

const AWKWARD = 'it\'s $1 ? \\ "مجاني" --';

test.each(["prisma", "kysely", "postgres-js", "drizzle"])(
  "with %s, an order and its shipment each commit with the shop's rows, and once",
  async (name) => {
    const stage = await createStage();
    const { sql, url } = stage;
    await sql(FAIL_FIRST_COMMITS);
    const server = await start([process.execPath, `${name}/server.ts`], stage.env, url);
    const checkOut = (basket: string) =>
      fetch(`${url}/checkout/${encodeURIComponent(basket)}`, { method: "POST", redirect: "manual" });

    expect((await checkOut("basket-1")).status).toBe(500);
    expect(await sql("select from paidonce.orders")).toEqual([]);
    const orderId = await buy(stage);
    await expectOneShipment(stage, orderId);
    expect(await sql("select last_value::int from shipments_tries")).toEqual([{ last_value: 2 }]);
    expect(await sql("select order_id from baskets")).toEqual([{ order_id: orderId }]);

    // As if the process had died after its commit, before it could record the delivery.
    await sql(`update paidonce.notices set status = 'pending', handled_at = null, delivered_at = null, due_at = now()`);
    await expectOneShipment(stage, orderId);

    // A free order is paid as it is made, so its notices are written in the shop's transaction too.
    await sql(`insert into baskets values ($text$${AWKWARD}$text$, 0)`);
    for (const _try of ["first", "again"]) expect((await checkOut(AWKWARD)).status).toBe(303);
    const shipped = "select key from shipments join paidonce.orders on id = order_id order by amount_minor";
    await expect.poll(() => sql(shipped)).toEqual([{ key: AWKWARD }, { key: "basket-1" }]);
    expect(await server.stop()).toBe(0);
  },
);
