import { z } from "zod";
import { type FieldProblem, invalidFields, PaidonceError, validate } from "../../platform/errors.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import { ADAPTER_NAMES, ADAPTERS } from "../../providers/list.ts";

const entrySchema = z.looseObject(
  { provider: z.enum(ADAPTER_NAMES, { error: `must be one of ${ADAPTER_NAMES.join(", ")}` }) },
  { error: 'must be an object with "provider" and its keys' },
);

/** Makes the adapter of each account in a JSON config. The error lists what is wrong in all of them. */
export async function adaptersFor(entries: Record<string, unknown>): Promise<Record<string, Adapter>> {
  const adapters: [string, Adapter][] = [];
  const problems: FieldProblem[] = [];
  for (const [name, entry] of Object.entries(entries)) {
    try {
      const { provider, ...settings } = validate(entrySchema, entry, "invalid_config");
      const makeAdapter = await ADAPTERS[provider].adapter();
      adapters.push([name, makeAdapter(settings as never)]);
    } catch (error) {
      if (!(error instanceof PaidonceError)) throw error;
      const fields = error.fields.length > 0 ? error.fields : [{ field: "", message: error.message }];
      for (const { field, message } of fields) {
        problems.push({ field: ["accounts", name, field].filter(Boolean).join("."), message });
      }
    }
  }
  if (problems.length > 0) throw invalidFields("invalid_config", problems);
  return Object.fromEntries(adapters);
}
