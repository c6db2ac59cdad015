import type { z } from "zod";
import { flag, maybeTime, object, shape, text } from "./parts.ts";

const entitlement = object({
  name: text,
  active: flag,
  /** When it runs out unless it is renewed, or when it ended. Null for good. */
  until: maybeTime,
  /** What grants it for longest: `membership`, or the provider that sold it. */
  source: text,
});
/** Whether a customer may use one thing now, whoever took the money. */
export interface Entitlement extends z.output<typeof entitlement> {}
export const Entitlement = shape<Entitlement>("Entitlement", entitlement);
