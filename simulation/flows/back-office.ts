import type { Case, Remedy } from "../../src/index.ts";
import type { World } from "../stage/world.ts";
import { call } from "./story.ts";

/** An operator who is honest: an outcome is recorded only as the provider's dashboard shows it. */
function chooseRemedy({ dice, accounts }: World, { kind, remedies, evidence, account: name }: Case): Remedy {
  if (kind === "notice_parked") return "resend";
  if (kind === "operation_unknown") {
    const account = accounts.find((known) => known.name === name);
    const neverArrived = account?.can.refunds?.carriesOurId && !account.actedOn.has(String(evidence.operationId));
    return neverArrived ? "record_failed" : "recheck";
  }
  return dice.pick(remedies.filter((remedy) => remedy !== "assign" && !remedy.startsWith("record_")));
}

/** An operator goes through the open cases, and settles some. */
export async function workCases(world: World): Promise<void> {
  const page = await call(world, "", "list the cases", ({ cases }) => cases.list({ status: "open", limit: 200 }));
  const settle = async (found: Case): Promise<void> => {
    const remedy = chooseRemedy(world, found);
    const sale = world.journal.sales.get(world.journal.keyOf(found.orderId) ?? "");
    if (sale && remedy === "accept") sale.onTerms = true;
    // With only a reservation there is nothing to refund, so the remedy cancels.
    if (sale && remedy === "refund" && found.kind === "confirmation_refused") sale.cancelAsked = true;
    world.history.count("case remedy");
    await call(world, sale?.key ?? "", `an operator chooses ${remedy} on the ${found.kind} case`, ({ cases }) =>
      cases.resolve(found.id, { remedy, note: "Checked in the dashboard." }, { actor: "operator" }),
    );
  };
  await Promise.all((page?.data ?? []).filter(() => world.dice.chance(0.3)).map(settle));
}

/** The providers finish the refunds that are pending. Where refunds are slow, a bank may also bounce a finished one. */
export function moveRefunds({ accounts, dice, history, journal }: World, mayFail: boolean): void {
  for (const { simulator } of accounts) {
    const booked = simulator.books();
    const everSlow = booked.some(({ refunds }) => refunds.some(({ status }) => status === "pending"));
    for (const { refunds, attemptId } of booked) {
      for (const { reference, status } of refunds) {
        const fails = mayFail && everSlow && status !== "failed" && dice.chance(status === "pending" ? 0.15 : 0.03);
        if (!fails && status !== "pending") continue;
        if (fails) history.fault(`${status} refund fails`, journal.keyOf(attemptId) ?? "", reference);
        else history.note(journal.keyOf(attemptId) ?? "", `the provider finishes refund ${reference}`);
        simulator.settleRefund(reference, fails ? "failed" : "succeeded");
      }
    }
  }
}
