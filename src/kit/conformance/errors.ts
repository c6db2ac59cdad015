import type { ProviderErrorKind } from "../../providers/contract/provider-error.ts";
import type { ApiFault } from "../../providers/simulator-kit/simulator.ts";
import type { Rule } from "./rig.ts";

/** The kind of error that each fault must become. */
export const FAULT_KINDS: [ApiFault, ProviderErrorKind][] = [
  ["unreachable", "unavailable"],
  ["error", "unavailable"],
  ["lost_reply", "unavailable"],
  ["error_after", "unavailable"],
  ["throttled", "throttled"],
  ["unauthorized", "credentials"],
];

export const errorRules: Rule[] = [
  ...FAULT_KINDS.map(
    ([fault, kind]): Rule => ({
      name: `a look-up that meets "${fault}" fails as ${kind}, and is never null`,
      async run(rig) {
        const { attempt } = await rig.paid();
        rig.simulator.faults.api = () => fault;
        await rig.fails(rig.lookUp(attempt), kind);
      },
    }),
  ),
  {
    name: "a look-up that a proxy answers fails, and is never null",
    async run(rig) {
      const { attempt } = await rig.paid();
      for (const status of [302, 404, 502]) {
        rig.intercept = () => ({ status, headers: { "content-type": "text/html" }, body: "<h1>Not found</h1>" });
        await rig.fails(rig.lookUp(attempt), "unavailable", "rejected");
      }
    },
  },
  {
    name: "refused credentials show when the account is checked",
    async run(rig) {
      rig.simulator.faults.api = () => "unauthorized";
      await rig.fails(rig.adapter.identify(rig.io), "credentials");
    },
  },
  {
    name: "an error never repeats a secret, even one that the provider echoes",
    async run(rig) {
      const { attempt } = await rig.paid();
      const message = `Invalid key: ${rig.adapter.secrets[0]}`;
      for (const status of [400, 401, 500]) {
        rig.intercept = () => ({ status, headers: {}, body: JSON.stringify({ message, error: { message } }) });
        await rig.fails(rig.lookUp(attempt), "unavailable", "rejected", "credentials");
      }
    },
  },
];
