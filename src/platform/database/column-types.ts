import pg from "pg";

type Parse = (text: string) => unknown;

const asText: Parse = (text) => text;
const asBoolean: Parse = (text) => text === "t";

// pg declares its array parser as a function, which it is not.
const arrays = pg.types.arrayParser as unknown as { create(text: string, entry: Parse): { parse(): unknown[] } };

const { builtins } = pg.types;

/** Each type's id, the id of its array type, and how it is read. */
const KNOWN: [number, number, Parse][] = [
  [builtins.BOOL, 1000, asBoolean],
  [builtins.BYTEA, 1001, (text) => Buffer.from(text.slice("\\x".length), "hex")],
  [builtins.INT2, 1005, Number],
  [builtins.INT4, 1007, Number],
  [builtins.INT8, 1016, Number],
  [builtins.FLOAT4, 1021, Number],
  [builtins.FLOAT8, 1022, Number],
  [builtins.NUMERIC, 1231, Number],
  [builtins.TEXT, 1009, asText],
  [builtins.JSON, 199, (text) => JSON.parse(text)],
  [builtins.JSONB, 3807, (text) => JSON.parse(text)],
];

const PARSERS = new Map(
  KNOWN.flatMap(([id, arrayId, parse]): [number, Parse][] => [
    [id, parse],
    [arrayId, (text) => arrays.create(text, parse).parse()],
  ]),
);

/** pg's own table of parsers is global, and the app's to change. Any other type is text: read times with `instant`. */
export const COLUMN_TYPES: pg.CustomTypesConfig = { getTypeParser: (id: number) => PARSERS.get(id) ?? asText };
