import type { ColumnType } from "../columns.ts";

type Columns<Row> = { [Field in keyof Row]?: ColumnType };

/** SQL that turns a parameter or field holding an Instant into a timestamp. */
export function timestamp(expression: string): string {
  return `to_timestamp(${expression}::float8 / 1000)`;
}

/** SQL that reads a timestamp as an Instant. */
export function instant(expression: string): string {
  return `(date_part('epoch', ${expression}) * 1000)::bigint`;
}

/** PostgreSQL's text can hold neither NUL nor half a surrogate pair, and a provider may send both. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll("\0", "\uFFFD");
}

/** JSON that PostgreSQL will take whatever is in the strings. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!/\\u(0000|d)/.test(json)) return json;
  return json.replace(/\\(\\|u0000|ud[89a-f][0-9a-f]{2})/g, (escaped) => (escaped === "\\\\" ? escaped : "\uFFFD"));
}

/**
 * Reads and writes many rows of one table in one statement, through one JSON parameter.
 * `fixed` columns are written once and `changing` ones on every update.
 */
export class Table<Row extends object> {
  /** A select list whose names are the row's fields. */
  readonly fields: string;
  readonly #name: string;
  readonly #types: Map<keyof Row & string, ColumnType>;
  readonly #all: (keyof Row & string)[];
  readonly #changing: (keyof Row & string)[];

  constructor(name: string, { fixed, changing = {} }: { fixed: Columns<Row>; changing?: Columns<Row> }) {
    this.#name = `paidonce.${name}`;
    this.#types = new Map(Object.entries({ ...fixed, ...changing }) as [keyof Row & string, ColumnType][]);
    this.#all = [...this.#types.keys()];
    this.#changing = Object.keys(changing) as (keyof Row & string)[];
    this.fields = this.#all
      .map((field) => `${this.#types.get(field) === "time" ? instant(column(field)) : column(field)} as "${field}"`)
      .join(", ");
  }

  insert(parameter: string): string {
    const values = this.#all.map((field) => this.#value(field)).join(", ");
    return `insert into ${this.#name} (${this.#all.map(column).join(", ")}) select ${values} from ${this.#source(parameter, this.#all)}`;
  }

  /** Updates by id. `guard` names an integer field of `x`, the new row, that must equal a column of `t`, the stored one. */
  update(parameter: string, guard?: { field: string; column: string }): string {
    const assignments = this.#changing.map((field) => `${column(field)} = ${this.#value(field)}`).join(", ");
    const source = this.#source(parameter, this.#changing, `id text${guard ? `, "${guard.field}" integer` : ""}, `);
    const unchanged = guard ? ` and t.${guard.column} = x."${guard.field}"` : "";
    return `update ${this.#name} t set ${assignments} from ${source} where t.id = x.id${unchanged}`;
  }

  /** Updates just these fields by id, even `fixed` ones. */
  updateOnly(parameter: string, fields: (keyof Row & string)[]): string {
    const assignments = fields.map((field) => `${column(field)} = ${this.#value(field)}`).join(", ");
    return `update ${this.#name} t set ${assignments} from ${this.#source(parameter, fields, "id text, ")} where t.id = x.id`;
  }

  /** Rules replace a field's value and never alter it in place, so identity tells what changed. */
  differs(before: Row, after: Row): boolean {
    return this.#changing.some((field) => before[field] !== after[field]);
  }

  /** What `update` reads of a row. Nulls are left out, which reads the same and parses faster. */
  changes(row: Row & { id: string }): Record<string, unknown> {
    const picked: Record<string, unknown> = { id: row.id };
    for (const field of this.#changing) if (row[field] !== null) picked[field] = row[field];
    return picked;
  }

  #value(field: keyof Row & string): string {
    return this.#types.get(field) === "time" ? timestamp(`x."${field}"`) : `x."${field}"`;
  }

  #source(parameter: string, fields: (keyof Row & string)[], extra = ""): string {
    const columns = fields.map((field) => `"${field}" ${this.#types.get(field)?.replace(/^time$/, "float8")}`);
    return `json_to_recordset(${parameter}) as x(${extra}${columns.join(", ")})`;
  }
}

function column(field: string): string {
  return field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
