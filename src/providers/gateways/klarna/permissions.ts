import type { ProviderIo } from "../../contract/adapter.ts";
import { ProviderError } from "../../contract/provider-error.ts";
import type { Permission } from "../../contract/test-mode.ts";
import type { Api } from "./api.ts";

const NO_SESSION = "00000000-0000-4000-8000-000000000000";

/** A key that reads orders may still be refused by a product that its agreement leaves out. */
export function permissions(apiFor: (io: ProviderIo) => Api): Permission[] {
  const probeOf =
    (path: string) =>
    async (io: ProviderIo): Promise<void> => {
      const api = apiFor(io);
      const response = await api.call("GET", path);
      if (response.status === 403) throw new ProviderError("credentials", api.describe(response));
      if (response.status !== 404) api.check(response);
    };
  return [
    { name: "Klarna Payments", neededFor: "checkouts", probe: probeOf(`/payments/v1/sessions/${NO_SESSION}`) },
    {
      name: "Settlements",
      neededFor: "fees, payouts and reconciliation",
      probe: probeOf("/settlements/v1/payouts?size=1"),
    },
  ];
}
