import { z } from "zod";
import type { Import } from "../imports/import.ts";
import { flag, int, maybeText, oneOf, text, time, view } from "./response-parts.ts";

export const IMPORT_RESPONSES = {
  Import: view<Import>({
    account: text,
    status: oneOf<Import["status"]>({ succeeded: 0, failed: 0 }),
    from: time,
    to: time,
    dryRun: flag,
    counts: view<Import["counts"]>({ imported: int, alreadyImported: int, ours: int, unreadable: int, cases: int }),
    grossMinor: z.record(text, int),
    unreadable: z.array(z.object({ reference: text, why: text })),
    error: maybeText,
  }),
};
