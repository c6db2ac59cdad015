import { z } from "zod";
import { failedAs } from "../../adapter-kit/calls.ts";
import type { Api } from "./api.ts";

/** What Stitch's guides and its reference disagree on, or leave out, about saved cards. */
export interface Features {
  /** How this client's schema spells "the sum varies". Without it no agreement can be sent. */
  variable: string | undefined;
  consentOpensSeries: boolean;
  /** The type that has `retryAdvice`. */
  adviceOn: "TransactionFailure" | "CardTransaction" | undefined;
  /** Stitch has refused a charge for having both `token` and `paymentMethods`. */
  tokenAlone: boolean;
}

const names = z
  .object({ all: z.array(z.object({ name: z.string() })) })
  .transform(({ all }) => all.map(({ name }) => name))
  .catch([]);
const shown = z.object({ variability: names, consent: names, failure: names, card: names });

const FEATURES = {
  query: `query Features {
    variability: __type(name: "AmountVariability") { all: enumValues { name } }
    consent: __type(name: "CardPaymentConsentMethodInput") { all: inputFields { name } }
    failure: __type(name: "TransactionFailure") { all: fields { name } }
    card: __type(name: "CardTransaction") { all: fields { name } } }`,
  data: shown,
};

const known = new WeakMap<Api["account"], Features>();

/** One wrong name fails a whole request, so these are read from Stitch's own schema, once, and never guessed. */
export async function featuresOf(api: Api): Promise<Features> {
  const features = known.get(api.account) ?? (await readFeatures(api));
  known.set(api.account, features);
  return features;
}

async function readFeatures(api: Api): Promise<Features> {
  const { variability, consent, failure, card } = await api.call(FEATURES).catch((error: unknown) => {
    if (failedAs(error, "rejected")) return shown.parse({});
    throw error;
  });
  const onCard = card.includes("retryAdvice") ? "CardTransaction" : undefined;
  return {
    variable: variability.find((name) => /^variable/i.test(name)),
    consentOpensSeries: consent.includes("recurringPayment"),
    adviceOn: failure.includes("retryAdvice") ? "TransactionFailure" : onCard,
    tokenAlone: false,
  };
}

/** Ties a charge to its series, which tells the bank that the cardholder agreed to it. */
export function recurringPayment(
  { variable }: Features,
  source: "payer" | "merchant",
  reference: unknown,
): object | undefined {
  return variable === undefined ? undefined : { source, agreement: { reference, variability: variable } };
}
