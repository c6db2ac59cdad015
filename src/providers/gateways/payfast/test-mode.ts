import type { TestMode } from "../../contract/test-mode.ts";

/** The sandbox pays from a dummy wallet, and never declines. */
export function testMode(merchantId: string): TestMode {
  return {
    currency: "ZAR",
    instructions: { succeeded: "Complete the payment from the sandbox's wallet. It needs no card." },
    cardsNeedWebhooks: true,
    replaySettings: { merchantId },
  };
}
