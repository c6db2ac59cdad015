import { PROVIDER_NAMES, PROVIDERS } from "../../src/providers/list.ts";

/** Every provider, loaded before any run begins. */
export const LOADED_PROVIDERS = await Promise.all(
  PROVIDER_NAMES.map(async (name) => {
    const newSimulator = await PROVIDERS[name].simulator();
    return { name, newSimulator, newAdapter: await PROVIDERS[name].adapter(), currency: newSimulator().currency };
  }),
);

export type Provider = (typeof LOADED_PROVIDERS)[number];
