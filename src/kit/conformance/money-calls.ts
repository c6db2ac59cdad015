import assert from "node:assert/strict";
import { MINUTE } from "../../platform/time.ts";
import type { Adapter, Resendable } from "../../providers/contract/adapter.ts";
import { FAULT_KINDS } from "./errors.ts";
import type { Rig, Rule } from "./rig.ts";

/** A call that moves money, ready to be sent again and again under one operation id. */
export interface ReadyCall {
  send(): Promise<unknown>;
  /** How many times the provider has carried it out. */
  timesDone(): number | Promise<number>;
}

/** The rules that refunds, charges, captures and releases share. */
export function moneyCallRules(
  what: string,
  declared: (adapter: Adapter) => Resendable | undefined,
  prepare: (rig: Rig) => Promise<ReadyCall>,
): Rule[] {
  const keyLifetimeMs = (adapter: Adapter): number => declared(adapter)?.keyLifetimeMs ?? 0;
  const sentOnce: Rule = {
    name: `${what}: the request that moves money is the last, and is made once`,
    applies: declared,
    async run(rig) {
      const { send, timesDone } = await prepare(rig);
      const before = rig.simulator.calls.length;
      await send();
      const kinds = rig.simulator.calls.slice(before).map(({ kind }) => kind);
      assert.equal(kinds.at(-1), "money");
      assert.equal(kinds.indexOf("money"), kinds.length - 1);
      assert.equal(await timesDone(), 1);
    },
  };
  const faults = FAULT_KINDS.map(
    ([fault, kind]): Rule => ({
      name: `${what}: "${fault}" fails as ${kind}, and nothing is done twice`,
      applies: declared,
      async run(rig) {
        const { send, timesDone } = await prepare(rig);
        let sends = 0;
        rig.simulator.faults.api = (call) => (call.kind === "money" && ++sends > 0 ? fault : undefined);
        await rig.fails(send(), kind);
        assert.equal(sends, 1, "the adapter sent it again by itself");
        rig.simulator.faults.api = () => undefined;
        assert.equal(await timesDone(), fault === "lost_reply" || fault === "error_after" ? 1 : 0);

        const lifetimeMs = keyLifetimeMs(rig.adapter);
        if (lifetimeMs === 0) return;
        rig.clock.advance(Math.max(lifetimeMs - MINUTE, 0));
        // A stored 500 may come back, but never as a refusal: that would say that nothing was done.
        await send().catch((error: unknown) =>
          fault === "error_after" ? rig.fails(Promise.reject(error), "unavailable") : Promise.reject(error),
        );
        assert.equal(await timesDone(), 1);
      },
    }),
  );
  const unreadable: Rule = {
    name: `${what}: a gateway's error page is not taken for a refusal`,
    applies: declared,
    async run(rig) {
      const { send } = await prepare(rig);
      rig.intercept = () => ({ status: 504, headers: {}, body: "<h1>Gateway timeout</h1>" });
      await rig.fails(send(), "unavailable");
    },
  };
  return [sentOnce, ...faults, unreadable];
}
