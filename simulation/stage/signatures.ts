import { KeyObject, sign, verify } from "node:crypto";

const RSA = "RSASSA-PKCS1-v1_5";

/**
 * Web Crypto answers from another thread, at a moment that no seed decides. Until the function that this gives is
 * called, RS256 is worked out on the spot. The rest is PostgreSQL's sign-in, which a task waits for.
 */
export function signOnThisThread(): () => void {
  const { subtle } = globalThis.crypto;
  const real = { sign: subtle.sign.bind(subtle), verify: subtle.verify.bind(subtle) };
  subtle.sign = async (algorithm, key, data) =>
    key.algorithm.name === RSA
      ? new Uint8Array(sign("sha256", data as Uint8Array, KeyObject.from(key))).buffer
      : real.sign(algorithm, key, data);
  subtle.verify = async (algorithm, key, signature, data) =>
    key.algorithm.name === RSA
      ? verify("sha256", data as Uint8Array, KeyObject.from(key), signature as Uint8Array)
      : real.verify(algorithm, key, signature, data);
  return () => void Object.assign(subtle, real);
}

/** Some keys and signatures don't come from the seed, so a signed token is left out of a run's hash. */
export function withoutTokens(text: string): string {
  return text.replace(/eyJ[\w-]+\.[\w-]+\.[\w-]+/g, "[token]");
}
