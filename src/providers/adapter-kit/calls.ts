import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import type { ProviderIo } from "../contract/adapter.ts";
import { ProviderError, type ProviderErrorKind } from "../contract/provider-error.ts";
import { clip } from "./text.ts";

/** The most of a provider's error message that is kept. */
export const REASON_CHARACTERS_MAX = 300;

/** The base of an adapter's API client. One is made for each call from the engine, since `io` holds that call's deadline. */
export class ProviderApi<Account> {
  readonly account: Account;
  readonly io: ProviderIo;

  constructor(account: Account, io: ProviderIo) {
    this.account = account;
    this.io = io;
  }

  /** Sends one request, with `fields` as its JSON body. The caller checks the status. */
  protected sendJson(
    method: NetworkRequest["method"],
    url: string,
    headers: Record<string, string>,
    fields?: object,
  ): Promise<NetworkResponse> {
    if (!fields) return this.io.request({ method, url, headers });
    const body = JSON.stringify(fields);
    return this.io.request({ method, url, headers: { ...headers, "content-type": "application/json" }, body });
  }
}

/** The kind of a failed call. `isRefusal` is true only where the provider's own answer shows that it did nothing. */
export function kindOfStatus(status: number, isRefusal: boolean): ProviderErrorKind {
  if (status === 429) return "throttled";
  if (status === 401) return "credentials";
  return isRefusal ? "rejected" : "unavailable";
}

/** The message for a failed call. Take secrets out of `reason` first, since cutting it could leave half of one. */
export function describeFailure(provider: string, status: number | string, reason: string | null | undefined): string {
  return `${provider} answered ${status}: ${clip(reason || "no reason given", REASON_CHARACTERS_MAX)}`;
}

/** Whether something thrown is a `ProviderError` of this kind. */
export function failedAs<Kind extends ProviderErrorKind>(
  error: unknown,
  kind: Kind,
): error is ProviderError & { kind: Kind } {
  return error instanceof ProviderError && error.kind === kind;
}

/** Refuses a request before anything is sent, if there is a reason to. */
export function rejectIf(reason: string | null): void {
  if (reason) throw new ProviderError("rejected", reason);
}

/** Catches the failure of a step before the request that moves money. That was not sent, so the engine may retry. */
export function rethrowAsUnsent(error: unknown): never {
  throw failedAs(error, "unavailable") ? new ProviderError("throttled", `Nothing was sent: ${error.message}`) : error;
}
