import type { TestMode } from "../../contract/test-mode.ts";

export const TEST_MODE: TestMode = {
  currency: "NGN",
  instructions: {
    succeeded: "Pay with the card 4084 0840 8408 4081, CVV 408 and any future expiry.",
    declined: "Try the card 4084 0800 0000 5408, CVV 001 and any future expiry.",
  },
};
