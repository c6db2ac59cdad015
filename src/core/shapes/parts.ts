import { z } from "zod";
import type { Page } from "../../platform/database/pages.ts";

/** Every shape that has a name in the OpenAPI document. */
export const SHAPES = z.registry<{ id: string }>();

/** Names a schema in the OpenAPI document. Give `Value`, so that editors show that name too, and not its fields. */
export function shape<Value>(name: string, schema: z.ZodType<Value>): z.ZodType<Value> {
  SHAPES.add(schema, { id: name });
  return schema;
}

/** Use this for a shape. The type that `z.object` gives loses the fields' doc comments in the built `.d.ts` files. */
export function object<Fields extends z.ZodRawShape>(fields: Fields): z.ZodObject<Fields> {
  return z.object(fields) as z.ZodObject<Fields>;
}

export function nameOf(schema: z.ZodType): string {
  const name = SHAPES.get(schema)?.id;
  if (!name) throw new Error("A response needs a name. Make it with `shape`.");
  return name;
}

/** Several routes may give the same kind of list, and the document must name it only once. */
const LISTS = new Map<string, z.ZodType>();

function sharedList<List>(name: string, schema: z.ZodType<List>): z.ZodType<List> {
  if (!LISTS.has(name)) LISTS.set(name, shape(name, schema));
  return LISTS.get(name) as z.ZodType<List>;
}

/** One page of a list. */
export function pageOf<Item>(item: z.ZodType<Item>, name = `${nameOf(item)}Page`): z.ZodType<Page<Item>> {
  return sharedList(name, z.object({ data: z.array(item), next: maybeText }));
}

/** A whole list, with no pages. */
export function listOf<Item>(item: z.ZodType<Item>, name = `${nameOf(item)}List`): z.ZodType<{ data: Item[] }> {
  return sharedList(name, z.object({ data: z.array(item) }));
}

/** Plain text to OpenAPI, for a set of values that grows with every feature and must not break generated clients. */
export function openEnum<Value extends string>(): z.ZodType<Value> {
  return text as z.ZodType as z.ZodType<Value>;
}

export const Csv = shape("Csv", z.string());

export const text = z.string();
export const maybeText = text.nullable();
export const int = z.int();
export const maybeInt = int.nullable();
export const flag = z.boolean();
export const time = z.string().meta({ format: "date-time" });
export const maybeTime = time.nullable();
export const money = { amountMinor: int, currency: text };
export const mode = z.enum(["test", "live"]);
export const details = z.record(text, z.union([text, z.number(), flag, z.null()]));
export const anyObject = z.record(text, z.unknown());
