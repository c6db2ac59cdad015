import { z } from "zod";
import { describeFailure, failedAs, ProviderApi, rethrowAsUnsent } from "../../adapter-kit/calls.ts";
import type { TokenCache } from "../../adapter-kit/tokens.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, type ProviderErrorKind, parseJson, readAnswer } from "../../contract/provider-error.ts";
import type { Account } from "./settings.ts";

/** A GraphQL document, and the shape of its `data`. */
export interface Operation<Data> {
  query: string;
  data: z.ZodType<Data>;
}

/** Stitch itself answered with `errors`, as opposed to a failure on the way. */
export class GraphqlFailure extends ProviderError {}

const graphqlError = z.object({
  message: z.string().catch("no reason given"),
  path: z.array(z.unknown()).catch([]),
  extensions: z
    .object({ code: z.string().catch(""), missingScopes: z.array(z.string()).catch([]) })
    .catch({ code: "", missingScopes: [] }),
});
const envelope = z.object({ data: z.unknown().optional(), errors: z.array(graphqlError).nullish() });

const KINDS = new Map<string, ProviderErrorKind>([
  ["UNAUTHENTICATED", "credentials"],
  ["FORBIDDEN", "credentials"],
  ["BAD_USER_INPUT", "rejected"],
  ["GRAPHQL_PARSE_FAILED", "rejected"],
  ["GRAPHQL_VALIDATION_FAILED", "rejected"],
]);

/** Stitch's API. */
export class Api extends ProviderApi<Account> {
  readonly #tokens: TokenCache;

  constructor(account: Account, tokens: TokenCache, io: ProviderIo) {
    super(account, io);
    this.#tokens = tokens;
  }

  /** For all that moves no money. A token that Stitch has stopped honouring is replaced, once. */
  async call<Data>(operation: Operation<Data>, variables: object = {}): Promise<Data> {
    const token = await this.#tokens.get(this.io);
    return this.#post(token, operation, variables).catch(async (error: unknown) => {
      if (!failedAs(error, "credentials")) throw error;
      return this.#post(await this.#tokens.get(this.io), operation, variables);
    });
  }

  /** Sends exactly once. */
  async moveMoney<Data>(operation: Operation<Data>, input: object, key: string): Promise<Data> {
    const token = await this.#tokens.get(this.io).catch(rethrowAsUnsent);
    return this.#post(token, operation, { input }, { "idempotency-key": key });
  }

  async #post<Data>(token: string, { query, data }: Operation<Data>, variables: object, headers = {}): Promise<Data> {
    const authorized = { authorization: `Bearer ${token}`, ...headers };
    const { status, body } = await this.sendJson("POST", this.account.graphqlUrl, authorized, { query, variables });
    const answer = envelope.safeParse(parseJson(body)).data;
    const errors = answer?.errors ?? [];
    // Errors come with 200 too, beside data whose nulls then mean nothing.
    if (status === 200 && errors.length === 0) return readAnswer(data, answer?.data);

    const [kind = "unavailable", ...otherKinds] = new Set(status >= 500 ? [] : errors.map(kindOf));
    const outcome = status === 401 ? "credentials" : otherKinds.length > 0 ? "unavailable" : kind;
    if (outcome === "credentials") this.#tokens.forget(token);
    const [first] = errors;
    if (!first) throw new ProviderError(outcome, `Stitch answered ${status}`);
    const reason = [first.extensions.code, first.message, ...first.extensions.missingScopes]
      .join(" ")
      .replaceAll(token, "[token]")
      .replaceAll(this.account.clientSecret, "[client secret]");
    throw new GraphqlFailure(outcome, describeFailure("Stitch", status, reason));
  }
}

function kindOf({ message, path, extensions }: z.output<typeof graphqlError>): ProviderErrorKind {
  // An error below the root field came after a mutation ran. A used nonce means that an earlier send did.
  if (path.length > 1 || /nonce|duplicate|already|unique|idempoten/i.test(message)) return "unavailable";
  return KINDS.get(extensions.code) ?? "unavailable";
}
