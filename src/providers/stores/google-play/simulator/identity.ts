import { createHash, generateKeyPairSync, type KeyObject, sign, verify } from "node:crypto";
import { z } from "zod";
import { HOUR, type Instant } from "../../../../platform/time.ts";
import {
  type Call,
  json,
  type Route,
  readForm,
  readJson,
  unixSeconds,
  type World,
} from "../../../simulator-kit/index.ts";

export const PACKAGE_NAME = "com.example.app";
const API_ACCOUNT = "play-api@example.iam.gserviceaccount.com";
const AUDIENCE = "paidonce-simulator";

interface Keys {
  id: string;
  publicKey: KeyObject;
  privateKey: KeyObject;
  pem: string;
}

const made = new Map<string, Keys>();

/** RSA keys are slow to make, so all simulators in a process share them. */
export function keysOf(owner: "google" | "shop"): Keys {
  const known = made.get(owner);
  if (known) return known;
  const pair = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const id = createHash("sha1")
    .update(pair.publicKey.export({ type: "spki", format: "der" }))
    .digest("hex");
  const keys = { ...pair, id, pem: pair.privateKey.export({ type: "pkcs8", format: "pem" }).toString() };
  made.set(owner, keys);
  return keys;
}

const grant = z.object({ grant_type: z.literal("urn:ietf:params:oauth:grant-type:jwt-bearer"), assertion: z.string() });
const assertionClaims = z.object({
  iss: z.literal(API_ACCOUNT),
  aud: z.literal("https://oauth2.googleapis.com/token"),
  scope: z.literal("https://www.googleapis.com/auth/androidpublisher"),
  exp: z.number(),
});

/** Google's accounts service: it gives the shop access tokens, and Pub/Sub its push tokens. */
export class Identity {
  readonly #world: World;
  readonly #tokenPrefix: string;
  /** Its own, so that a second simulator is another project whose tokens Google signs too. */
  readonly #pushAccount: string;
  #push = { hour: Number.NaN, token: "" };

  constructor(world: World) {
    this.#world = world;
    const digits = world.random(32);
    this.#tokenPrefix = `ya29.${digits}.`;
    this.#pushAccount = `play-push-${digits.slice(0, 8)}@example.iam.gserviceaccount.com`;
  }

  settings(): Record<string, unknown> {
    const key = { type: "service_account", client_email: API_ACCOUNT, private_key: keysOf("shop").pem };
    return { serviceAccountKey: JSON.stringify(key), pushServiceAccount: this.#pushAccount, pushAudience: AUDIENCE };
  }

  routes(): Route[] {
    const certificates: Route["answer"] = () => {
      const { id, publicKey } = keysOf("google");
      const key = { ...publicKey.export({ format: "jwk" }), kid: id, alg: "RS256", use: "sig" };
      return json({ keys: [key] }, 200, { "cache-control": "public, max-age=21600, must-revalidate" });
    };
    return [
      { method: "GET", path: "/oauth2/v3/certs", kind: "read", open: true, answer: certificates },
      { method: "POST", path: "/token", kind: "read", open: true, answer: (call) => this.#grant(call) },
    ];
  }

  /** An access token ends with the time at which it runs out. */
  authorized({ headers }: Call): boolean {
    const [before, until] = (headers.authorization ?? "").split(`Bearer ${this.#tokenPrefix}`);
    return before === "" && this.#world.now() < Number(until);
  }

  /** Like Pub/Sub, it uses one token for up to an hour. */
  pushToken(now: Instant): string {
    const hour = now - (now % HOUR);
    if (this.#push.hour === hour) return this.#push.token;
    const { id, privateKey } = keysOf("google");
    const sub = "100000000000000000001";
    const who = { iss: "https://accounts.google.com", sub, azp: sub, email: this.#pushAccount, email_verified: true };
    const claims = { ...who, aud: AUDIENCE, iat: unixSeconds(hour), exp: unixSeconds(hour + HOUR) };
    const signed = [{ alg: "RS256", kid: id, typ: "JWT" }, claims]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    this.#push = { hour, token: `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}` };
    return this.#push.token;
  }

  #grant({ body }: Call): ReturnType<Route["answer"]> {
    const [header, claims = "", signature = ""] = readForm(body, grant).assertion.split(".");
    const { exp } = readJson(Buffer.from(claims, "base64url").toString(), assertionClaims);
    const signed = Buffer.from(`${header}.${claims}`);
    const genuine = verify("sha256", signed, keysOf("shop").publicKey, Buffer.from(signature, "base64url"));
    const now = this.#world.now();
    if (!genuine || exp <= unixSeconds(now))
      return json({ error: "invalid_grant", error_description: "Invalid JWT." }, 400);
    return json({ access_token: this.#tokenPrefix + (now + HOUR), expires_in: 3599, token_type: "Bearer" });
  }
}
