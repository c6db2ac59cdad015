import { existsSync } from "node:fs";
import { parseEnv } from "node:util";
import { type FieldProblem, invalidFields } from "../../platform/errors.ts";
import { readTextFile } from "./text-file.ts";

export const ENV_FILE = ".env";

/** Adds the variables of .env, if there is one. Those that are already set win. */
export async function loadEnvFile(): Promise<void> {
  if (!existsSync(ENV_FILE)) return;
  for (const [name, value] of Object.entries(parseEnv(await readTextFile(ENV_FILE)))) process.env[name] ??= value;
}

const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)\}/g;

const OPTIONAL = /^\$\{([A-Za-z_]\w*)\?\}$/;

/**
 * Replaces `${NAME}` in every string of a JSON value. `$${NAME}` stays as the text `${NAME}`. A setting that is just
 * `${NAME?}` is left out where the variable has no value.
 */
export function fillInVariables<Value>(json: Value, env: NodeJS.ProcessEnv): Value {
  const problems: FieldProblem[] = [];
  const read = (name: string): string | undefined => (Object.hasOwn(env, name) ? env[name] : undefined);
  const fill = (value: unknown, path: string[]): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => fill(item, [...path, String(index)]));
    if (typeof value === "object" && value !== null) {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, fill(item, [...path, key])]));
    }
    if (typeof value !== "string") return value;
    const [, optional] = OPTIONAL.exec(value) ?? [];
    if (optional) return read(optional) || undefined;
    return value.replace(REFERENCE, (reference, escaped: string, name: string) => {
      if (escaped) return reference.slice(1);
      const found = read(name);
      if (found) return found;
      const message = `${name} is ${found === "" ? "empty" : "not set"}: set it in the environment or in ${ENV_FILE}`;
      problems.push({ field: path.join("."), message });
      return reference;
    });
  };
  const filled = fill(json, []) as Value;
  if (problems.length > 0) throw invalidFields("invalid_config", problems);
  return filled;
}
