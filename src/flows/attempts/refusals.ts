import type { Account } from "../../core/engine/accounts.ts";
import type { Engine } from "../../core/engine/engine.ts";
import { clearCase, raiseCase } from "../../core/records/cases.ts";
import { ProviderError } from "../../providers/contract/provider-error.ts";

/** A provider that won't make checkouts stops sales while only buyers see it, so a person is told. */
export async function reportRefusedCheckout(engine: Engine, account: Account, error: unknown): Promise<void> {
  if (!(error instanceof ProviderError) || error.kind !== "rejected") return;
  await raiseCase(engine, {
    kind: "checkouts_refused",
    about: String(account.id),
    accountId: account.id,
    summary: `"${account.name}" refused our request for a checkout, so a buyer could not pay.`,
    // The case is on no order, so erasing a buyer would not reach an address that the provider repeats.
    evidence: { answer: error.message.replace(/\S*@\S*/g, "[email]") },
  });
}

export function clearRefusedCheckouts(engine: Engine, account: Account): Promise<void> {
  return clearCase(engine, { kind: "checkouts_refused", about: String(account.id) });
}
