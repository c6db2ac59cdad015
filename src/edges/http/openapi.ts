import { z } from "zod";
import { PLAIN_TEXT_FORMATS } from "../../backoffice/books/account-names.ts";
import { SCOPES, type Scope } from "../../core/settings/api-keys.ts";
import { Csv, nameOf, SHAPES } from "../../core/shapes/parts.ts";
import { MANIFEST } from "../../platform/package-files.ts";
import { type Route, takesKey } from "../calls/call.ts";
import { ROUTES } from "../calls/library.ts";
import { ACTOR_HEADER, actorHeader, idNamesIn, KEY_HEADER, REVISION_HEADER, revisionHeader } from "./api.ts";
import { Problem } from "./problems.ts";

type Schema = z.core.JSONSchema.JSONSchema;

const reference = (name: string): string => `#/components/schemas/${name}`;

function content(shape: z.ZodType, type = "application/json"): object {
  return { [type]: { schema: { $ref: reference(nameOf(shape)) } } };
}

function successContent({ gives, takes }: Route): object {
  const { format } = takes.shape;
  return {
    ...(gives !== Csv && content(gives)),
    ...(format && content(Csv, "text/csv")),
    ...(PLAIN_TEXT_FORMATS.some((name) => format?.safeParse(name).success) && content(Csv, "text/plain")),
  };
}

const PROBLEM = {
  description: "A problem with a stable `code`",
  content: content(Problem, "application/problem+json"),
};

function inputSchema(schema: z.ZodType): Schema {
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      // The library also takes a Date, which is text by the time that it is JSON.
      if (zodSchema._zod.def.type === "date") Object.assign(jsonSchema, { type: "string", format: "date-time" });
      // A coerced number's default is left out of the input's schema otherwise.
      if (zodSchema._zod.def.type === "default") jsonSchema.default = zodSchema._zod.def.defaultValue;
    },
  });
  return rest;
}

function parameters(where: string, { properties = {}, required = [] }: Schema): object[] {
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: where,
    required: required.includes(name),
    schema,
  }));
}

function pathParameters(path: string): object[] {
  const names = idNamesIn(path);
  return parameters("path", inputSchema(z.object(Object.fromEntries(names.map((name) => [name, z.string()])))));
}

function request(route: Route): { parameters: object[]; requestBody?: object } {
  const inPath = pathParameters(route.path);
  if (route.method === "GET") return { parameters: [...inPath, ...parameters("query", inputSchema(route.takes))] };
  const { key, ...fields } = route.takes.shape;
  const headers = z.object({
    ...(takesKey(route) && { [KEY_HEADER]: key }),
    [ACTOR_HEADER]: actorHeader,
    ...(route.ifMatch && { [REVISION_HEADER]: revisionHeader }),
  });
  const schema = inputSchema(z.strictObject(fields));
  return {
    parameters: [...inPath, ...parameters("header", inputSchema(headers))],
    ...(Object.keys(fields).length > 0 && {
      requestBody: { required: schema.required !== undefined, content: { "application/json": { schema } } },
    }),
  };
}

function responseSchemas(): Record<string, Schema> {
  // As input, objects stay open to the fields that later versions add.
  const { schemas } = z.toJSONSchema(SHAPES, { uri: reference, io: "input" });
  return Object.fromEntries(Object.entries(schemas).map(([id, { $schema, $id, ...schema }]) => [id, schema]));
}

function needs(scope: Scope): object {
  return { description: `Needs a key with the scope \`${scope}\`.`, security: [{ apiKey: [scope] }] };
}

const API_KEY = {
  type: "http",
  scheme: "bearer",
  description: Object.entries(SCOPES)
    .map(([scope, allows]) => `- \`${scope}\`: ${allows}`)
    .join("\n"),
};

function plain(operationId: string, summary: string, success: string, more: object = { security: [] }): object {
  return { operationId, summary, responses: { 200: { description: success }, default: PROBLEM }, ...more };
}

/** The OpenAPI 3.1 document, made from the schemas that validate requests. */
export function openApiDocument(publicUrl: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of ROUTES) {
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = {
      ...paths[path],
      [route.method.toLowerCase()]: {
        operationId: route.name,
        summary: route.summary,
        ...needs(route.scope),
        tags: [route.path.split("/")[2]],
        ...request(route),
        responses: { 200: { description: nameOf(route.gives), content: successContent(route) }, default: PROBLEM },
      },
    };
  }
  const webhook = { security: [], parameters: pathParameters(":account") };
  return {
    openapi: "3.1.0",
    info: { title: "paidonce", ...MANIFEST },
    servers: [{ url: publicUrl }],
    security: [{ apiKey: [] }],
    paths: {
      ...paths,
      "/webhooks/{account}": { post: plain("receiveWebhook", "Take a provider's webhook", "It is stored", webhook) },
      "/healthz": { get: plain("getReadiness", "Tell whether requests can be served", "Ready") },
      "/livez": { get: plain("getLiveness", "Tell whether the process is alive", "Alive") },
      "/metrics": { get: plain("getMetrics", "Read the metrics", "Prometheus text", needs("metrics")) },
    },
    components: { schemas: responseSchemas(), securitySchemes: { apiKey: API_KEY } },
  };
}
