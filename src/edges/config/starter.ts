import { EVERY_SCOPE } from "../../core/settings/api-keys.ts";
import { PaidonceError } from "../../platform/errors.ts";
import { systemRandom } from "../../platform/random.ts";
import { PROVIDERS, type ProviderName } from "../../providers/list.ts";

/** One line of .env. A provider's own keys start empty. */
export interface Variable {
  name: string;
  value: string;
  comment: string;
}

export interface Choices {
  providers: ProviderName[];
  publicUrl: string;
  notifyUrl?: string | undefined;
}

export function variableName(provider: string, setting: string): string {
  return `${provider}_${setting.replace(/[A-Z]/g, "_$&")}`.replaceAll("-", "_").toUpperCase();
}

/** A first config, which holds no secret, and the variables that it reads. */
export async function starterFor({
  providers,
  publicUrl,
  notifyUrl,
}: Choices): Promise<{ config: object; variables: Variable[] }> {
  const variables: Variable[] = [];
  const variable = (name: string, comment: string, value = ""): string => {
    variables.push({ name, value, comment });
    return `\${${name}}`;
  };
  const shopKey = variable("PAIDONCE_API_KEY", "Your shop sends this as `Authorization: Bearer …`.", systemRandom(48));
  const metricsKey = variable("PAIDONCE_METRICS_KEY", "Reads /metrics, and nothing else.", systemRandom(48));
  const apiKeys = [
    { name: "shop", key: shopKey, may: EVERY_SCOPE },
    { name: "metrics", key: metricsKey, may: ["metrics"] },
  ];
  const noticeSecret = `whsec_${Buffer.from(systemRandom(64), "hex").toString("base64")}`;
  const secret = variable("PAIDONCE_NOTIFY_SECRET", "Signs the notices that go to notify.url.", noticeSecret);
  const url =
    notifyUrl && (new URL(notifyUrl).username || new URL(notifyUrl).password)
      ? variable("PAIDONCE_NOTIFY_URL", "Where your shop takes notices, with its password.", new URL(notifyUrl).href)
      : notifyUrl;
  const password = variable("PAIDONCE_CONSOLE_PASSWORD", 'Signs "admin" in at /console.', systemRandom(24));
  const operators = [{ name: "admin", role: "act", password }];
  const accounts: Record<string, Record<string, string>> = {};
  for (const provider of new Set(providers)) {
    const account: Record<string, string> = { provider };
    for (const [setting, rule] of await requiredSettings(provider)) {
      account[setting] = variable(variableName(provider, setting), `${setting} ${rule}`);
    }
    // `sandbox --write-env` sets this with its keys, which must never go to the real provider.
    account.apiUrl = `\${${variableName(provider, "apiUrl")}?}`;
    accounts[provider] = account;
  }
  return {
    config: {
      publicUrl,
      apiKeys,
      console: { operators },
      accounts,
      ...(url && { notify: { url, secret } }),
    },
    variables,
  };
}

/** An adapter that is given nothing names all that it needs, and where to find it. */
async function requiredSettings(provider: ProviderName): Promise<Map<string, string>> {
  const makeAdapter = await PROVIDERS[provider].adapter();
  try {
    makeAdapter({} as never);
    return new Map();
  } catch (error) {
    if (!(error instanceof PaidonceError)) throw error;
    return new Map(error.fields.map(({ field, message }) => [field.replace(/\..*/, ""), message]));
  }
}
