import type { TestMode } from "../../contract/test-mode.ts";
import type { Account } from "./settings.ts";

export function testMode({ clientId, savedCards, trustUnconfirmedBankPayments }: Account): TestMode {
  return {
    currency: "ZAR",
    // Stitch's test declines go by the sum, and a declined request stays open for another try.
    instructions: { succeeded: "Pay with a test card from Stitch's guide to card payments." },
    // Test and live clients share every address, so nothing confirms the `mode` in the config.
    mayBeLive: clientId.startsWith("test-") ? undefined : 'Its clientId does not start with "test-".',
    replaySettings: { savedCards, trustUnconfirmedBankPayments },
  };
}
