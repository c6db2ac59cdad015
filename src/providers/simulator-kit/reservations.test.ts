import { describe, expect, it } from "vitest";
import { reserve } from "../../kit/conformance/reservations.ts";
import { AMOUNT_MINOR, PART_MINOR, present, Rig } from "../../kit/conformance/rig.ts";
import { PROVIDERS } from "../list.ts";

describe.each(["stripe", "klarna"] as const)("reservations at %s", (provider) => {
  async function held() {
    const { adapter, simulator } = PROVIDERS[provider];
    const rig = new Rig({ adapter: await adapter(), simulator: await simulator() });
    const reserved = await reserve(rig);
    /** The provider's books, which the look-up must agree with. */
    const booked = async () => {
      const reservation = present(rig.simulator.reservation(reserved.attempt.id), "reservation");
      expect(reservation).toMatchObject(
        present((await rig.snapshotOf(reserved.attempt)).reservation, "seen reservation"),
      );
      return reservation;
    };
    return { ...reserved, rig, simulator: rig.simulator, booked };
  }

  it("show what is captured and released", async () => {
    const { simulator, capture, release, booked } = await held();
    expect(simulator.reservation("another")).toBeNull();
    expect(await booked()).toMatchObject({ status: "held", capturedMinor: 0, releasedMinor: 0 });
    await capture(PART_MINOR)();
    await release(PART_MINOR)();
    const releasedMinor = AMOUNT_MINOR - PART_MINOR;
    expect(await booked()).toMatchObject({ status: "ended", capturedMinor: PART_MINOR, releasedMinor });
  });

  it("lapse by the clock, at their deadline", async () => {
    const { rig, simulator, attempt, booked } = await held();
    rig.clock.advance((await booked()).expiresAt - rig.clock.now() - 1);
    expect((await booked()).status).toBe("held");
    rig.clock.advance(1);
    expect(await booked()).toMatchObject({ status: "lapsed", releasedMinor: AMOUNT_MINOR });
    expect([simulator.capture(attempt.id, PART_MINOR), simulator.release(attempt.id)]).toEqual([null, false]);
  });

  it("can be captured from the dashboard", async () => {
    const { rig, simulator, attempt } = await held();
    expect(simulator.capture(attempt.id, 2 * AMOUNT_MINOR)).toBeNull();
    const reference = simulator.capture(attempt.id, PART_MINOR);
    expect(await rig.payment(attempt)).toMatchObject({ reference, amountMinor: PART_MINOR });
  });

  it("can be released from the dashboard, once", async () => {
    const { simulator, attempt, booked } = await held();
    expect([simulator.release(attempt.id), simulator.release(attempt.id)]).toEqual([true, false]);
    expect(await booked()).toMatchObject({ status: "ended", releasedMinor: AMOUNT_MINOR });
  });
});
