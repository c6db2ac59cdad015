import { messageOf } from "../../platform/errors.ts";
import { MINUTE } from "../../platform/time.ts";
import type { Adapter, ProviderIo, Window } from "../contract/adapter.ts";
import type { Permission } from "../contract/test-mode.ts";
import { failedAs } from "./calls.ts";

/** A permission that the key lacks, or that could not be probed. `message` may repeat a secret. */
export interface PermissionProblem {
  /** True where the provider refused the key, and the engine can't do without. */
  isFatal: boolean;
  message: string;
}

/** Where an adapter declares none, the reads that need no payment are tried. */
function permissionsOf({ permissions, listActivity, listSnapshots, purchases, payouts }: Adapter): Permission[] {
  if (permissions) return permissions;
  const lists = [
    ["list activity", "reconciliation", listActivity],
    ["list checkouts", "catching up after an outage", listSnapshots],
    ["list changed purchases", "reconciliation", purchases?.listChanged],
    ["list payouts", "payouts", payouts?.list],
  ] as const;
  return lists.flatMap(([name, neededFor, list]) => {
    const probe = async (io: ProviderIo): Promise<void> => {
      const window: Window = { from: io.now() - 2 * MINUTE, to: io.now() - MINUTE };
      for await (const _page of list?.(window, io) ?? []);
    };
    return list ? [{ name, neededFor, optional: neededFor === "payouts", probe }] : [];
  });
}

/** Tries each permission in turn, and changes nothing at the provider. */
export async function probePermissions(
  adapter: Adapter,
  io: ProviderIo,
): Promise<{ probed: number; problems: PermissionProblem[] }> {
  const permissions = permissionsOf(adapter);
  const problems: PermissionProblem[] = [];
  for (const { name, neededFor, optional, probe } of permissions) {
    try {
      await probe(io);
    } catch (error) {
      const isRefused = failedAs(error, "credentials");
      const what = isRefused ? "The key lacks" : "It is not known whether the key has";
      const message = `${what} the permission "${name}", needed for ${neededFor} (${messageOf(error)}).`;
      problems.push({ isFatal: isRefused && !optional, message });
    }
  }
  return { probed: permissions.length, problems };
}
