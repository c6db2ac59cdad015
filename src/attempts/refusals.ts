import type { Account } from "../accounts/accounts.ts";
import { clearCase, raiseCase } from "../cases/raise.ts";
import type { Engine } from "../engine/engine.ts";
import { ProviderError } from "../providers/provider-error.ts";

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
