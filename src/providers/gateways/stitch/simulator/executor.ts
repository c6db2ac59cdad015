import {
  buildSchema,
  type DocumentNode,
  executeSync,
  GraphQLError,
  getOperationAST,
  Kind,
  parse,
  validate,
} from "graphql";
import { z } from "zod";
import type { NetworkResponse } from "../../../../platform/network.ts";
import { type ApiCall, type Call, json, readJson } from "../../../simulator-kit/index.ts";
import { MONEY_MUTATIONS, OTHER_MUTATIONS } from "./mutations.ts";
import { QUERIES } from "./queries.ts";
import type { Context } from "./resolver.ts";
import { SCHEMA } from "./schema.ts";

type Prepared = { kind: ApiCall["kind"] } & ({ document: DocumentNode } | { refusal: NetworkResponse });

const schema = buildSchema(SCHEMA);
const rootValue = { ...QUERIES, ...MONEY_MUTATIONS, ...OTHER_MUTATIONS };
const operation = z.object({ query: z.string(), variables: z.record(z.string(), z.unknown()).nullish() });

/** Parsing and validating cost far more than running, and a shop has few documents. All simulators share them. */
const prepared = new Map<string, Prepared>();
const DOCUMENTS_MAX = 200;

function errorsOf(errors: readonly GraphQLError[], code: string): object[] {
  return errors.map((error) => ({ ...error.toJSON(), extensions: { code, ...error.extensions } }));
}

function examine(query: string): Prepared {
  const refused = (errors: readonly GraphQLError[], code: string): Prepared => ({
    kind: "read",
    refusal: json({ errors: errorsOf(errors, code) }, 400),
  });
  let document: DocumentNode;
  try {
    document = parse(query);
  } catch (error) {
    if (error instanceof GraphQLError) return refused([error], "GRAPHQL_PARSE_FAILED");
    throw error;
  }
  const errors = validate(schema, document);
  if (errors.length > 0) return refused(errors, "GRAPHQL_VALIDATION_FAILED");
  const root = getOperationAST(document);
  if (root?.operation !== "mutation") return { kind: "read", document };
  const movesMoney = root.selectionSet.selections.some(
    (field) => field.kind === Kind.FIELD && field.name.value in MONEY_MUTATIONS,
  );
  return { kind: movesMoney ? "money" : "write", document };
}

function prepare(query: string): Prepared {
  const found = prepared.get(query) ?? examine(query);
  if (prepared.size < DOCUMENTS_MAX) prepared.set(query, found);
  return found;
}

export function kindOfCall({ body }: Call): ApiCall["kind"] {
  try {
    return prepare(readJson(body, operation).query).kind;
  } catch {
    // `execute` will refuse it, and nothing is written.
    return "read";
  }
}

/** Only a document or variables that can't be run give a 400. Every later error comes with 200. */
export function execute({ body }: Call, contextValue: Context): NetworkResponse {
  const { query, variables: variableValues } = readJson(body, operation);
  const ready = prepare(query);
  if ("refusal" in ready) return ready.refusal;
  const { data, errors } = executeSync({ schema, document: ready.document, rootValue, contextValue, variableValues });
  if (!errors) return json({ data });
  if (data === undefined) return json({ errors: errorsOf(errors, "BAD_USER_INPUT") }, 400);
  return json({ data, errors: errorsOf(errors, "INTERNAL_SERVER_ERROR") });
}
