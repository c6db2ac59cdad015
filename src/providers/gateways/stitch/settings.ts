import { z } from "zod";
import {
  type AccountSettings,
  accountSettings,
  currenciesAmong,
  matching,
  rotatingSecret,
  settingsReader,
} from "../../adapter-kit/settings.ts";
import type { Mode } from "../../contract/snapshot.ts";

/** One client of the Stitch API. The credentials of Stitch Express don't work here. */
export interface StitchSettings extends AccountSettings {
  clientId: string;
  /** Stitch lets it expire after two years. */
  clientSecret: string;
  /** The endpoint's `whsec_…` signing secret, or several while it is being rotated. */
  webhookSecret: string | string[];
  /** The default is `test` for a client id that starts with `test-`, and `live` for any other. */
  mode?: Mode;
  /** What the page offers. The default is cards, and Pay by Bank too if there is a `beneficiary` or a `merchantId`. */
  methods?: ("card" | "bank")[];
  /** The bank account that Pay by Bank pays. */
  beneficiary?: { name: string; bankId: string; accountNumber: string };
  /** A merchant that Stitch has set up for this client, in place of `beneficiary`. */
  merchantId?: string;
  /**
   * Without an intermediary account, Stitch never says whether a bank payment arrived. True counts such a payment
   * once the buyer has begun it, at the risk of shipping unpaid. False, the default, opens a case for each.
   */
  trustUnconfirmedBankPayments?: boolean;
  /** Set it once Stitch has enabled card consents. Until then their scopes make every sign-in fail. */
  savedCards?: boolean;
}

const NO_SPACES = /^[!-~]+$/;

const SECRET_REMEDY = "must be the endpoint's signing secret: whsec_ and then base64";

const schema = z
  .strictObject({
    ...accountSettings,
    currencies: currenciesAmong("Stitch", ["ZAR"]),
    provider: z.literal("stitch").optional(),
    clientId: matching(NO_SPACES, "must be the client id that Stitch gave you, with no spaces"),
    clientSecret: matching(NO_SPACES, "must be the client secret that Stitch gave you, with no spaces"),
    webhookSecret: rotatingSecret(
      z
        .string({ error: SECRET_REMEDY })
        .refine(
          (secret) => /^whsec_.{16}/.test(secret) && z.base64().safeParse(secret.slice(6)).success,
          SECRET_REMEDY,
        ),
    ),
    mode: z.enum(["test", "live"]).optional(),
    methods: z
      .array(z.enum(["card", "bank"]))
      .min(1)
      .optional(),
    beneficiary: z
      .strictObject({
        name: z.string().min(1).max(20),
        bankId: matching(NO_SPACES, 'must be Stitch\'s name for the bank, such as "fnb"'),
        accountNumber: z.string().regex(/^\d+$/, "must be digits only"),
      })
      .optional(),
    merchantId: matching(NO_SPACES, "must be the merchant id that Stitch gave you").optional(),
    trustUnconfirmedBankPayments: z.boolean().default(false),
    savedCards: z.boolean().default(false),
  })
  .superRefine(({ clientId, mode, methods, beneficiary, merchantId }, context) => {
    const faults: [unknown, string, string][] = [
      [mode === "live" && clientId.startsWith("test-"), "mode", "can't be live for a test-… client; use the live one"],
      [beneficiary && merchantId, "merchantId", "can't be given with beneficiary; keep one of them"],
      [methods?.includes("bank") && !beneficiary && !merchantId, "methods", '"bank" needs beneficiary or merchantId'],
    ];
    for (const [found, field, message] of faults)
      if (found) context.addIssue({ code: "custom", path: [field], message });
  })
  .transform(({ apiUrl, mode, methods, ...rest }) => ({
    ...rest,
    graphqlUrl: `${apiUrl ?? "https://api.stitch.money"}/graphql`,
    tokenUrl: `${apiUrl ?? "https://secure.stitch.money"}/connect/token`,
    mode: mode ?? (rest.clientId.startsWith("test-") ? "test" : "live"),
    methods: methods ?? (rest.beneficiary || rest.merchantId ? ["card", "bank"] : ["card"]),
  }));

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
