import { z } from "zod";
import type { Erasure } from "../privacy/erase.ts";
import { int, text, view } from "./response-parts.ts";

export const erasure = view<Erasure>({
  orders: int,
  memberships: int,
  cards: int,
  payloads: int,
  payloadsKept: int,
  otherCustomerIds: z.array(text),
});
