import { payments } from "./payments.ts";

/** Schedule this every minute. It settles webhooks, looks for lost ones and runs the handlers. Runs may overlap. */
export function handler(): Promise<{ worked: number }> {
  // Keep the budget under the function's time limit.
  return payments.runOnce({ budgetMs: 20_000 });
}
