import assert from "node:assert/strict";
import { probePermissions } from "../../../providers/adapter-kit/permissions.ts";
import { type Check, NotTried } from "../session.ts";

export const accountChecks: Check[] = [
  {
    name: "credentials",
    async run(session) {
      await session.adapter.identify(session.io).catch((error) => {
        session.halted = "The credentials did not pass.";
        throw error;
      });
      return "The provider takes the keys.";
    },
  },
  {
    name: "permissions",
    async run({ adapter, io }) {
      const { probed, problems } = await probePermissions(adapter, io);
      const said = problems.map(({ message }) => message).join(" ");
      if (problems.some(({ isFatal }) => isFatal)) assert.fail(said);
      if (said || probed === 0) throw new NotTried(said || "The adapter has none to probe.");
      return `The key has all ${probed} that were probed.`;
    },
  },
];
