import { z } from "zod";
import { type AccountSettings, accountSettings, currenciesAmong, settingsReader } from "../../adapter-kit/settings.ts";
import type { Mode } from "../../contract/snapshot.ts";

/** One iKhokha account. iKhokha has no working test mode, so its money is live unless `apiUrl` is a simulator. */
export interface IkhokhaSettings extends AccountSettings {
  /** The application id, from Integrations > iK Pay API in the merchant dashboard. */
  appId: string;
  /** The application secret. It signs requests and callbacks. */
  appSecret: string;
  /** The default is `test` when `apiUrl` is on this machine, and otherwise `live`. `test` needs a simulator. */
  mode?: Mode;
  /** Sent as `entityID`. The default is `appId`; try any other text if creating a link fails with a 500. */
  entityId?: string;
  /** Sign the query too when asking by attempt id. Turn it on if that call alone is refused. */
  signsQuery?: boolean;
  /** Further statuses that mean "not paid yet". A status that is not known opens a case. */
  unpaidStatuses?: string[];
}

export const CURRENCY = "ZAR";

/** iKhokha's own word for an unpaid link is not published. These are the likely ones. */
const UNPAID_STATUSES = ["UNPAID", "PENDING", "CREATED", "FAILURE", "FAILED", "CANCELLED"];

function credential(name: string): z.ZodString {
  const remedy = `must be the application ${name} from Integrations > iK Pay API at iKhokha`;
  return z
    .string({ error: remedy })
    .trim()
    .regex(/^[!-~]+$/, remedy);
}

const THIS_MACHINE = /^(localhost|127(\.\d+){3}|\[::1\])$/;

function hostOf(url: string): string {
  return URL.canParse(url) ? new URL(url).hostname : "";
}

const schema = z
  .strictObject({
    ...accountSettings,
    currencies: currenciesAmong("iKhokha", [CURRENCY]),
    apiUrl: accountSettings.apiUrl.default("https://api.ikhokha.com"),
    provider: z.literal("ikhokha").optional(),
    appId: credential("id"),
    appSecret: credential("secret"),
    mode: z.enum(["test", "live"]).optional(),
    entityId: z
      .string()
      .regex(/^[\w .-]{1,64}$/, "must be up to 64 plain letters and digits")
      .optional(),
    signsQuery: z.boolean().optional(),
    unpaidStatuses: z.array(z.string().min(1).toUpperCase()).default([]),
  })
  .refine(({ mode, apiUrl }) => mode !== "test" || !/(^|\.)ikhokha\.\w+\.?$/.test(hostOf(apiUrl)), {
    path: ["mode"],
    error: "iKhokha has no working test mode and would take real money; point apiUrl at a simulator, or leave mode out",
  })
  .transform((checked) => ({
    ...checked,
    mode: checked.mode ?? (THIS_MACHINE.test(hostOf(checked.apiUrl)) ? "test" : "live"),
    unpaidStatuses: [...UNPAID_STATUSES, ...checked.unpaidStatuses],
  }));

/** The settings, checked and with their defaults. */
export type Account = z.output<typeof schema>;

export const readSettings = settingsReader(schema);
