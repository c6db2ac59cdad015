import type { PaymentsOptions } from "../../core/settings/options.ts";
import { withoutSecrets } from "../../core/settlement/provider-calls.ts";
import { messageOf } from "../../platform/errors.ts";
import { systemNetwork } from "../../platform/network.ts";
import { SECOND, systemClock } from "../../platform/time.ts";
import { probePermissions } from "../../providers/adapter-kit/permissions.ts";
import type { Adapter, ProviderIo } from "../../providers/contract/adapter.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import { type Check, checkClock } from "./check.ts";

const ANSWER_MS = 10 * SECOND;

/** What to enter in a provider's dashboard. */
export interface Webhook {
  account: string;
  url: string;
  events: string[];
}

export function webhooksOf({ accounts, publicUrl }: PaymentsOptions): Webhook[] {
  const base = publicUrl.replace(/\/+$/, "");
  return Object.entries(accounts)
    .filter(([, adapter]) => adapter.verify)
    .map(([account, adapter]) => ({ account, url: `${base}/webhooks/${account}`, events: adapter.webhookEvents }));
}

/** Asks each provider which account its keys belong to. It needs no database, so it works when the database is down. */
export async function checkAccounts({ accounts }: PaymentsOptions): Promise<Check[]> {
  const asked = await Promise.all(Object.entries(accounts).map(([name, adapter]) => checkAccount(name, adapter)));
  return asked.flatMap(({ name, merchant, checks }) => {
    const first = asked.find((other) => other.merchant === merchant);
    if (merchant === null || !first || first.name === name) return checks;
    const message = `It is the same merchant account as "${first.name}", so payments would count twice. Keep one.`;
    return [...checks, { name: `account ${name}`, status: "fail", message }];
  });
}

async function checkAccount(
  account: string,
  adapter: Adapter,
): Promise<{ name: string; merchant: string | null; checks: Check[] }> {
  const name = `account ${account}`;
  const kind = `${adapter.provider}, ${adapter.mode} mode`;
  const checks: Check[] = [];
  let merchant: string | null = null;
  let clock: Check | undefined;
  const io: ProviderIo = {
    now: systemClock.now,
    async request(request) {
      const askedAt = systemClock.now();
      const response = await systemNetwork(request, ANSWER_MS);
      const theirTime = Date.parse(String(response.headers.date));
      if (theirTime) clock = checkClock(`the provider of "${account}"`, theirTime, askedAt);
      return response;
    },
  };
  try {
    merchant = `${kind} ${(await adapter.identify(io)) ?? adapter.secrets[0]}`;
    checks.push({ name, status: "ok", message: `${kind}: the credentials work.` });
    checks.push(...(await checkPermissions(`permissions ${account}`, adapter, io)));
  } catch (error) {
    const isRefusal = error instanceof ProviderError && error.kind === "credentials";
    const [problem, remedy] = isRefusal
      ? ["the credentials are refused", "Check the keys and their permissions."]
      : ["the provider gave no usable answer", "Check the network, and apiUrl if it is set."];
    const detail = withoutSecrets(adapter, messageOf(error));
    checks.push({ name, status: "fail", message: `${kind}: ${problem} (${detail}). ${remedy}` });
  }
  if (adapter.experimental) {
    const message =
      "This adapter is experimental: parts of the provider's API are unconfirmed. Try a small payment first.";
    checks.push({ name, status: "warn", message });
  }
  return { name: account, merchant, checks: clock ? [...checks, clock] : checks };
}

async function checkPermissions(name: string, adapter: Adapter, io: ProviderIo): Promise<Check[]> {
  const { probed, problems } = await probePermissions(adapter, io);
  if (probed > 0 && problems.length === 0) {
    return [{ name, status: "ok", message: `The key has all ${probed} that were probed.` }];
  }
  return problems.map(({ isFatal, message }) => ({
    name,
    status: isFatal ? "fail" : "warn",
    message: withoutSecrets(adapter, message),
  }));
}
