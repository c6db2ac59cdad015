import type { TestMode } from "../../contract/test-mode.ts";
import type { Account } from "./settings.ts";

export function testMode({ savedCards, holdDays }: Account): TestMode {
  return {
    currency: "KWD",
    instructions: {
      succeeded:
        "Pay by KNET with the card 8888880000000001, expiry 09/30 and any 4-digit PIN. To save a card or hold money, use a Visa or Mastercard from docs.myfatoorah.com/docs/test-cards.",
      declined: "Try KNET with the card 8888880000000001, any expiry but 09/30, and any 4-digit PIN.",
    },
    listsLate: "MyFatoorah logs a payment only where the portal has a webhook turned on.",
    replaySettings: { savedCards, holdDays },
  };
}
