import { hash } from "node:crypto";
import { z } from "zod";
import { text } from "../../platform/input.ts";

/** What each scope allows. None implies another. */
export const SCOPES = {
  metrics: "Read /metrics.",
  read: "Read records and reports.",
  sell: "Create and decide orders and memberships, charge saved cards, and see pay links.",
  refund: "Refund payments.",
  work: "Run, sweep, reconcile, replay and resend.",
  manage: "Record and reverse money, resolve cases, read raw webhooks, assign purchases, import, erase and pause.",
};

/** Something that an API key may be allowed to do. */
export type Scope = keyof typeof SCOPES;

export const EVERY_SCOPE = Object.keys(SCOPES) as Scope[];

/** A bearer key that may do only what `may` lists. */
export interface ApiKey {
  /** Recorded as the actor when a request names no person. */
  name: string;
  key: string;
  may: Scope[];
}

const bearer = z.string().regex(/^\S+$/, "must be a key with no spaces: make one with `openssl rand -hex 24`");

/** Four digits of a hash tell a shop's keys apart, and are too few to confirm a guess at one. */
function named(key: string): ApiKey {
  return { name: `API key ${hash("sha256", key).slice(0, 4)}`, key, may: EVERY_SCOPE };
}

const apiKey = z.preprocess(
  (given) => (typeof given === "string" ? named(given) : given),
  z
    .strictObject({ name: text(200), key: bearer, may: z.array(z.enum(EVERY_SCOPE)).min(1, "must list a scope") })
    .refine(({ name, key }) => name !== key, { path: ["name"], error: "is shown to others, so it can't be the key" }),
);

export const apiKeysSchema = z.array(apiKey).superRefine((keys, context) => {
  for (const [index, { name, key, may }] of keys.entries()) {
    const first = keys.find((other) => other.key === key);
    if (first?.name !== name || first.may.join() !== may.join())
      context.addIssue({
        code: "custom",
        path: [index],
        message: "has the key of an earlier entry: give each its own",
      });
  }
});
