import type { TestMode } from "../../contract/test-mode.ts";
import type { Account } from "./settings.ts";

export function testMode({ currencies, purchaseCountry }: Account): TestMode {
  return {
    currency: currencies[0] ?? "EUR",
    instructions: { succeeded: `Sign in as the approved sample customer for ${purchaseCountry} from Klarna's docs.` },
    listsLate: "Klarna lists a capture only once it has paid it out.",
    replaySettings: { currencies, purchaseCountry },
  };
}
