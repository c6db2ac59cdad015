import { PaidonceError } from "../errors.ts";

export function setupError(causeAndRemedy: string): PaidonceError {
  return new PaidonceError("database_unavailable", `The private PostgreSQL is unavailable. ${causeAndRemedy}`);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** For `.catch`: a file that isn't there is an answer, and any other failure is still a failure. */
export function ifMissing(error: unknown): undefined {
  if (hasCode(error, "ENOENT")) return undefined;
  throw error;
}
