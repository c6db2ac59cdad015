import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { parse } from "yaml";
import type { NetworkRequest, NetworkResponse } from "../../src/platform/network.ts";

/** One call to a provider, with its reply. */
export interface Exchange {
  request: NetworkRequest;
  response: NetworkResponse;
}

/** The simulator, with every call that it handles added to `exchanges`. */
export function recorded<Simulated extends { handle(request: NetworkRequest): Promise<NetworkResponse> }>(
  simulator: Simulated,
  exchanges: Exchange[],
): Simulated {
  const handle = simulator.handle.bind(simulator);
  return Object.assign(simulator, {
    async handle(request: NetworkRequest) {
      const response = await handle(request);
      exchanges.push({ request, response });
      return response;
    },
  });
}

/** OpenAPI 3.0 allows `nullable` beside a reference or a list of values, and JSON Schema does not. */
function asJsonSchema(_key: unknown, value) {
  if (typeof value?.nullable !== "boolean") return value;
  const { nullable, ...schema } = value;
  return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
}

/**
 * How the exchanges differ from a provider's own OpenAPI files, in YAML or JSON, as sorted sentences without repeats.
 * Paths, query names, JSON bodies of requests and bodies of replies that worked are compared.
 */
export function openApiDifferences(files: string[], exchanges: Exchange[]): string[] {
  const ajv = new Ajv({
    strict: false,
    allErrors: true,
    validateFormats: false,
    validateSchema: false,
    unicodeRegExp: false,
  });
  const operations = files.flatMap((file, place) => {
    const document = parse(readFileSync(file, "utf8"), asJsonSchema, { maxAliasCount: -1 });
    // Only schemas are given to Ajv, which would take the `id` of an example for a keyword.
    const components = { schemas: document.components?.schemas };
    const resolve = (node) =>
      node?.$ref
        ? resolve(
            node.$ref
              .split("/")
              .slice(1)
              .reduce((at, key) => at[key], document),
          )
        : node;
    const base = URL.parse(document.servers?.[0]?.url ?? "", "https://any")?.pathname.replace(/\/$/, "") ?? "";
    ajv.addSchema({ components }, `file${place}`);
    const validator = (holder) => {
      const schema = resolve(holder)?.content?.["application/json"]?.schema;
      return schema && ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', `"file${place}#/`)));
    };
    return Object.entries(document.paths).flatMap(([path, item]) =>
      ["get", "post", "put", "patch", "delete"]
        .filter((method) => item[method])
        .map((method) => ({
          name: `${method.toUpperCase()} ${base}${path}`,
          pattern: new RegExp(`^${method.toUpperCase()} ${base}${path.replace(/\{.+?\}/g, "[^/]+")}$`),
          parameters: [...(item.parameters ?? []), ...(item[method].parameters ?? [])]
            .map(resolve)
            .filter((each) => each.in === "query"),
          validator: (part) => validator(part === "request" ? item[method].requestBody : item[method].responses[part]),
          statuses: Object.keys(item[method].responses),
        })),
    );
  });
  // A fixed path wins over one with a parameter in the same place.
  operations.sort((one, other) => one.name.split("{").length - other.name.split("{").length);

  const differences = new Set<string>();
  const validators = new Map();
  for (const { request, response } of exchanges) {
    const { pathname, searchParams } = new URL(request.url);
    const operation = operations.find(({ pattern }) => pattern.test(`${request.method} ${pathname}`));
    if (!operation) {
      differences.add(`${request.method} ${pathname}: no such operation`);
      continue;
    }
    const { name, parameters, statuses } = operation;
    const differ = (what: string) => differences.add(`${name}: ${what}`);
    const compare = (part: string, body: string) => {
      const validate = validators.getOrInsertComputed(`${name} ${part}`, () => operation.validator(part));
      if (!validate || validate(body && JSON.parse(body))) return;
      for (const { instancePath, message, params } of validate.errors)
        differ(`${part}${instancePath.replace(/\/\d+/g, "/*")} ${message} ${params.additionalProperty ?? ""}`.trim());
    };
    for (const key of searchParams.keys()) if (!parameters.some((each) => each.name === key)) differ(`no query ${key}`);
    for (const each of parameters)
      if (each.required && !searchParams.has(each.name)) differ(`needs query ${each.name}`);
    if (request.body) compare("request", request.body);
    if (response.status >= 300) continue;
    if (statuses.includes(String(response.status))) compare(String(response.status), response.body);
    else differ(`no status ${response.status}`);
  }
  return [...differences].sort();
}
