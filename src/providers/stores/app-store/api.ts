import { sign } from "node:crypto";
import { z } from "zod";
import { type Instant, SECOND } from "../../../platform/time.ts";
import { describeFailure, kindOfStatus, ProviderApi } from "../../adapter-kit/calls.ts";
import { followPages, type Page } from "../../adapter-kit/paging.ts";
import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError, parseJson, readAnswer } from "../../contract/provider-error.ts";
import type { Mode } from "../../contract/snapshot.ts";
import type { Account } from "./settings.ts";
import type { Verifier } from "./verifier.ts";

const HOSTS = { live: "https://api.storekit.apple.com", test: "https://api.storekit-sandbox.apple.com" };
const TOKEN_SECONDS = 300;

/** The transaction id is unknown or malformed. Apple's other 404s are a wrong app, or ask for another try. */
const MISSING_CODES = [4040010, 4000006];

const failure = z.object({ errorCode: z.int(), errorMessage: z.string().default("") });

export interface Call {
  environment: Mode;
  path: string;
  query?: Record<string, string>;
  /** Makes it a POST. */
  body?: object;
}

/** The App Store Server API. The client in Apple's library has no time limit, and would bypass our rate limit. */
export class Api extends ProviderApi<Account> {
  readonly verifier: Verifier;

  constructor(account: Account, verifier: Verifier, io: ProviderIo) {
    super(account, io);
    this.verifier = verifier;
  }

  /** Null only where Apple says that it has no such transaction. */
  async find<Answer>(call: Call, schema: z.ZodType<Answer>): Promise<Answer | null> {
    const query = new URLSearchParams(call.query).toString();
    const url = `${this.#host(call.environment)}${call.path}${query && `?${query}`}`;
    const headers = { authorization: `Bearer ${this.#token(this.io.now())}` };
    const response = await this.sendJson(call.body ? "POST" : "GET", url, headers, call.body);
    const body = parseJson(response.body);
    if (response.status === 200) return readAnswer(schema, body);
    const error = failure.safeParse(body).data;
    if (error && MISSING_CODES.includes(error.errorCode)) return null;
    const message = describeFailure("Apple", response.status, error && `${error.errorCode} ${error.errorMessage}`);
    throw new ProviderError(kindOfStatus(response.status, response.status === 400), message);
  }

  /** Every page of signed rows. `cursor` names the parameter that asks for the next. */
  pages(call: Call, cursor: string, schema: z.ZodType<Page<string>>): AsyncGenerator<string[]> {
    return followPages<string>(`Apple's list of ${call.path}`, async (next) => {
      const page = await this.find({ ...call, query: { ...call.query, ...(next && { [cursor]: next }) } }, schema);
      if (!page) throw new ProviderError("unavailable", `Apple has no list at ${call.path}`);
      return page;
    });
  }

  #host(environment: Mode): string {
    const { apiUrl } = this.account;
    if (apiUrl === undefined) return HOSTS[environment];
    return environment === "live" ? apiUrl : `${apiUrl}/sandbox`;
  }

  #token(now: Instant): string {
    const { keyId: kid, issuerId: iss, bundleId: bid } = this.account;
    const iat = Math.floor(now / SECOND);
    const signed = [
      { alg: "ES256", typ: "JWT", kid },
      { iss, iat, exp: iat + TOKEN_SECONDS, aud: "appstoreconnect-v1", bid },
    ]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    const signature = sign("sha256", Buffer.from(signed), { key: this.account.signingKey, dsaEncoding: "ieee-p1363" });
    return `${signed}.${signature.toString("base64url")}`;
  }
}
