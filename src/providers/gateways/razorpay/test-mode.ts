import type { TestMode } from "../../contract/test-mode.ts";

export const TEST_MODE: TestMode = {
  currency: "INR",
  instructions: {
    succeeded: "Pay with the card 4718 6091 0820 4366, any CVV and any future expiry, and choose Success if asked.",
    declined: "Choose netbanking at any bank and then Failure, or give the UPI id failure@razorpay.",
  },
};
