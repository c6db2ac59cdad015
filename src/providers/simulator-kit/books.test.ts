import { expect, test } from "vitest";
import { Rig } from "../../kit/conformance/rig.ts";
import { PROVIDER_NAMES, PROVIDERS } from "../list.ts";

test.each(PROVIDER_NAMES)(
  "a refund with no sum at %s gives back all that is left, where it has refunds",
  async (name) => {
    const rig = new Rig({ adapter: await PROVIDERS[name].adapter(), simulator: await PROVIDERS[name].simulator() });
    const { simulator } = rig;
    const [whole, part] = [(await rig.paid()).payment, (await rig.paid()).payment];
    simulator.refund(part.reference, 1000);
    const made = [whole, part, whole].map(({ reference }) => simulator.refund(reference) !== null);
    const sums = simulator.books().map(({ refunds }) => refunds.map(({ amountMinor }) => amountMinor));
    expect({ made, sums }).toEqual(
      rig.adapter.refunds
        ? { made: [true, true, false], sums: [[whole.amountMinor], [1000, part.amountMinor - 1000]] }
        : { made: [false, false, false], sums: [[], []] },
    );
  },
);
