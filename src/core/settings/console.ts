import { z } from "zod";
import { text, timeZone } from "../../platform/input.ts";
import { httpUrl } from "../../providers/adapter-kit/settings.ts";

/** A person in the console. */
export interface Operator {
  /** Kept with all that they do. */
  name: string;
  /** `read`, the default, sees everything and changes nothing. `act` can also refund, replay and resolve. */
  role?: "read" | "act";
}

/** Tells who the host app has signed in, or gives null for anyone who may not see the console. */
export type Identify = (request: Request) => Promise<Operator | null | undefined> | Operator | null | undefined;

/** Who may use the console at `/console`. It is closed until `operators` or `identify` is set. */
export interface ConsoleSettings {
  /** Changing a password, or removing its operator, ends their sessions. */
  operators?: (Operator & { password: string })[];
  /** Asked on every request, before `operators`. */
  identify?: Identify;
  /** The host app's own sign-in page, for those whom `identify` doesn't know. */
  signInUrl?: string;
  /** For times and for the report's days, such as `Africa/Johannesburg`. The default is `UTC`. */
  timeZone?: string;
}

export const operatorSchema = z.object({ name: text(200), role: z.enum(["read", "act"]).default("read") });

const PASSWORD_HINT = "must be at least 12 characters: make one with `openssl rand -hex 12`";

export const consoleSchema = z.strictObject({
  operators: z
    .array(z.strictObject({ ...operatorSchema.shape, password: z.string().min(12, PASSWORD_HINT) }))
    .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "must each have a name of their own")
    .default([]),
  identify: z.custom<Identify>((value) => typeof value === "function", "must be a function").optional(),
  signInUrl: httpUrl.optional(),
  timeZone,
});
