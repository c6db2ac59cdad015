import { z } from "zod";
import type { Engine } from "../../core/engine/engine.ts";
import type { Acting } from "../../core/records/acting.ts";
import { keepAction } from "../../core/records/actions.ts";
import type { Customer } from "../../core/shapes/customers.ts";
import { required } from "../../platform/collections.ts";
import { timestamp } from "../../platform/database/table.ts";
import { validate } from "../../platform/errors.ts";
import { emailAddress, id, text } from "../../platform/input.ts";
import { getCustomer } from "./customers.ts";

const oneLine = (lengthMax: number): z.ZodString => text(lengthMax).regex(/^\P{Cc}*$/u, "must be one line of text");

export const customerInput = z.strictObject({
  /** The person or firm that invoices are made out to. */
  name: oneLine(250).nullish(),
  /** Later mail goes here, about older orders and memberships too. */
  email: emailAddress.nullish(),
  /** The postal address, with a line break between its lines. */
  address: text(1000).nullish(),
  /** Such as a VAT number. It is printed as given, and not checked. */
  taxId: oneLine(50).nullish(),
});

/** What `customers.update` takes. A field that is left out stays as it is, and null clears it. */
export type CustomerInput = z.input<typeof customerInput>;

const LOCK = `
  insert into paidonce.customers as t (id) values ($1) on conflict (id) do update set id = t.id
  returning name, email, address, tax_id as "taxId"`;

const WRITE = `
  update paidonce.customers set name = $2, email = $3, address = $4, tax_id = $5,
    email_changed_at = case when email is distinct from $3 then ${timestamp("$6")} else email_changed_at end
  where id = $1`;

// Each period's order copies its membership's email. Clearing takes away only the address that is being cleared.
// Whoever has the old mailbox loses the links that were sent to it.
const FOLLOW = `
  with ended as (delete from paidonce.customer_links where customer_id = $1 and membership_id is not null)
  update paidonce.memberships set customer_email = $2 where id = any(array(
    select id from paidonce.memberships
    where customer_id = $1 and ended_at is null and ($2::text is not null or customer_email = $3)
    order by id for no key update))`;

export async function updateCustomer(
  engine: Engine,
  customerId: string,
  input: CustomerInput,
  by?: Acting,
): Promise<Customer> {
  validate(id, customerId);
  const given = Object.entries(validate(customerInput, input)).filter(([, value]) => value !== undefined);
  if (given.length === 0) return getCustomer(engine, customerId);
  await engine.db.transaction(async (tx) => {
    const was = required((await tx.query<CustomerInput>(LOCK, [customerId]))[0], "the customer");
    const { name, email, address, taxId } = { ...was, ...Object.fromEntries(given) };
    await tx.query(WRITE, [customerId, name, email, address, taxId, engine.clock.now()]);
    if (email !== was.email) await tx.query(FOLLOW, [customerId, email, was.email]);
  });
  const fields = given.map(([field]) => field).join(", ");
  await keepAction(engine, by, `changed the customer's ${fields}`, { subjectId: customerId });
  return getCustomer(engine, customerId);
}
