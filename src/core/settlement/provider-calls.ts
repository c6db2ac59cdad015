import { isDatabaseDown } from "../../platform/database/database.ts";
import { storable, timestamp } from "../../platform/database/table.ts";
import { messageOf, PaidonceError } from "../../platform/errors.ts";
import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import { retryTime } from "../../platform/retry-after.ts";
import { type Instant, MINUTE, SECOND } from "../../platform/time.ts";
import type { Adapter, ProviderIo } from "../../providers/contract/adapter.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";
import type { Account } from "../engine/accounts.ts";
import { cachedPer, type Engine } from "../engine/engine.ts";
import { raiseCase } from "../records/cases.ts";
import { type Priority, RateLimit } from "./rate-limit.ts";

/** A request with less time than this left is not worth starting: it would only end unknown. */
const REQUEST_TIME_MIN_MS = 4 * SECOND;

const TURN_WAIT_MS = 5 * SECOND;

export interface CallOptions {
  priority: Exclude<Priority, "started">;
  /** How long to wait for a turn under the rate limit. */
  waitMs?: number;
  /** How long to wait for each answer. */
  timeoutMs?: number;
  /** The deadline by which every request has been sent and given up on, even if the process stalls. */
  deadline?: Instant;
  /** It only asks whether the provider is there, so its success doesn't show that real work succeeds. */
  isProbe?: boolean;
}

interface AccountState {
  limit: RateLimit;
  credentialsReportedAt: Instant;
  failureNotedAt: Instant;
  /** This process has noted a failure, and no success since. */
  isFailing: boolean;
}

const stateIn = cachedPer((engine: Engine) =>
  cachedPer(
    (account: Account): AccountState => ({
      limit: new RateLimit(engine, account.id, account.adapter.requestsPerSecond),
      credentialsReportedAt: 0,
      failureNotedAt: 0,
      isFailing: false,
    }),
  ),
);

/** Runs adapter code. Whatever goes wrong in it comes out as a `ProviderError` that holds no secret. */
export async function callProvider<Result>(
  engine: Engine,
  account: Account,
  options: CallOptions,
  call: (io: ProviderIo) => Promise<Result>,
): Promise<Result> {
  try {
    const result = await call(providerIo(engine, account, options));
    if (stateIn(engine)(account).isFailing && !options.isProbe) await noteSuccess(engine, account);
    return result;
  } catch (thrown) {
    if (isDatabaseDown(thrown)) throw thrown;
    const { kind = "unavailable", retryAt } = thrown instanceof ProviderError ? thrown : {};
    const message = withoutSecrets(account.adapter, messageOf(thrown));
    const error = new ProviderError(kind, storable(message.slice(0, 500)), retryAt);
    if (kind === "credentials") await reportCredentials(engine, account, error.message);
    if (kind === "unavailable") await noteFailure(engine, account, error.message);
    throw error;
  }
}

const FAILURES_NOTED_EVERY_MS = 30 * SECOND;

const NOTE_FAILURE = `
  update paidonce.accounts set failing_since = coalesce(failing_since, ${timestamp("$2")}), failed_at = ${timestamp("$2")}, failure = $3
  where id = $1`;

/** The health check makes a case of failures that last. What a call answered matters more than these notes, so they never throw. */
async function noteFailure(engine: Engine, account: Account, message: string): Promise<void> {
  const state = stateIn(engine)(account);
  const now = engine.clock.now();
  if (now - state.failureNotedAt < FAILURES_NOTED_EVERY_MS) return;
  Object.assign(state, { failureNotedAt: now, isFailing: true });
  // It is kept on no order, so erasing a buyer would not reach an address that the provider repeats.
  await engine.db.query(NOTE_FAILURE, [account.id, now, message.replace(/\S*@\S*/g, "[email]")]).catch(() => {});
}

async function noteSuccess(engine: Engine, account: Account): Promise<void> {
  stateIn(engine)(account).isFailing = false;
  await engine.db
    .query("update paidonce.accounts set failing_since = null where id = $1", [account.id])
    .catch(() => {});
}

/** Removes the account's secrets, since a provider may quote an API key in its error. */
export function withoutSecrets({ secrets }: Adapter, message: string): string {
  return secrets.reduce((text, secret) => (secret ? text.replaceAll(secret, "[secret]") : text), message);
}

export function providerIo(
  engine: Engine,
  account: Account,
  { priority, waitMs = TURN_WAIT_MS, timeoutMs = account.timeoutMs.other, deadline = Infinity }: CallOptions,
): ProviderIo {
  const { clock, network } = engine;
  let started = false;
  return {
    now: () => clock.now(),
    async request(request: NetworkRequest): Promise<NetworkResponse> {
      const { limit } = stateIn(engine)(account);
      const goesOn = started && priority !== "buyer" && waitMs === TURN_WAIT_MS;
      const latestStart = deadline - REQUEST_TIME_MIN_MS;
      await limit.turn(goesOn ? "started" : priority, Math.min(clock.now() + (goesOn ? MINUTE : waitMs), latestStart));
      started = true;
      const assertInTime = (): void => {
        if (clock.latest() > latestStart)
          throw new ProviderError("throttled", "the time allowed for the call had passed");
      };
      assertInTime();
      const response = await network(request, Math.min(timeoutMs, deadline - clock.now()), assertInTime).catch(
        (error) => {
          if (error instanceof ProviderError) throw error;
          throw new ProviderError("unavailable", `the provider could not be reached: ${messageOf(error)}`);
        },
      );
      const retryAfter = response.headers["retry-after"];
      if (response.status !== 429 && !(response.status === 503 && retryAfter)) return response;
      const retryAt = retryTime(String(retryAfter), clock.now());
      await limit.holdOff(retryAt);
      if (response.status === 429) throw new ProviderError("throttled", "the provider asked us to slow down", retryAt);
      return response;
    },
  };
}

async function reportCredentials(engine: Engine, account: Account, message: string): Promise<void> {
  const state = stateIn(engine)(account);
  const now = engine.clock.now();
  if (now - state.credentialsReportedAt < MINUTE) return;
  state.credentialsReportedAt = now;
  await engine.db.query(`update paidonce.accounts set credentials_refused_at = ${timestamp("$2")} where id = $1`, [
    account.id,
    now,
  ]);
  await raiseCase(engine, {
    kind: "credentials_refused",
    about: String(account.id),
    accountId: account.id,
    summary: `The provider refuses the credentials of "${account.name}", so check its keys and their permissions.`,
    evidence: { answer: message },
  });
}

/** Turns a provider's failure into the error that a caller of the library or the API gets. */
export function providerFailure(account: Account, error: unknown): unknown {
  if (!(error instanceof ProviderError)) return error;
  if (error.kind === "rejected")
    return new PaidonceError("checkout_refused", `"${account.name}" refused the request: ${error.message}`);
  const remedy = error.kind === "credentials" ? "Check the account's keys." : "Try again shortly.";
  return new PaidonceError(
    "provider_unavailable",
    `"${account.name}" can't be used just now (${error.message}). ${remedy}`,
  );
}
