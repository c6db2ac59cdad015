// A row's fields are declared once, as columns. Its type and its `Table` both come from them, so neither can lack one.
import type { Instant } from "./time.ts";

export type ColumnType = "text" | "integer" | "bigint" | "boolean" | "json" | "jsonb" | "time";

/** How a field is stored. `holds` is the field's type, and exists only for the compiler. */
export type Column<Value> = ColumnType & { holds: Value };

type Values<Columns> = { [Field in keyof Columns]: Columns[Field] extends { holds: infer Value } ? Value : never };

/** `fixed` columns are written once, and `changing` ones on every update. */
export type RowOf<Columns extends { fixed: object; changing?: object }> = Values<Columns["fixed"]> &
  Values<Columns["changing"]>;

export const text = "text" as Column<string>;
export const integer = "integer" as Column<number>;
export const bigint = "bigint" as Column<number>;
export const boolean = "boolean" as Column<boolean>;
export const time = "time" as Column<Instant>;
export const oneOf = <Value extends string>(): Column<Value> => "text" as Column<Value>;
export const json = <Value>(): Column<Value> => "json" as Column<Value>;
export const jsonb = <Value>(): Column<Value> => "jsonb" as Column<Value>;
export const nullable = <Value>(column: Column<Value>): Column<Value | null> => column;
