// A module hook. It stands in for the providers' entry points while the shop's config loads, so that no adapter is
// ever made from the shop's keys, and a key that isn't set stops nothing.
import type { ResolveHook } from "node:module";
import { ADAPTER_NAMES } from "../../providers/list.ts";

export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  const real = await nextResolve(specifier, context);
  const name = ADAPTER_NAMES.find((each) => specifier === `paidonce/${each}`);
  if (!name) return real;
  const factory = name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  const source = `
    export * from ${JSON.stringify(real.url)};
    const refuse = () => { throw new Error("A rehearsal never uses the config's own accounts."); };
    export const ${factory} = () => ({ provider: "${name}", lookUp: refuse, get secrets() { return refuse(); } });`;
  return { url: `data:text/javascript,${encodeURIComponent(source)}`, shortCircuit: true };
};
