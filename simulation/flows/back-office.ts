import type { Case, Remedy } from "../../src/index.ts";
import type { Purchase } from "../judge/journal.ts";
import type { World } from "../stage/world.ts";
import { call } from "./call.ts";

/** On these, the `refund` remedy gives back all that the order holds. */
const RETURNING_ALL = ["short_payment", "paid_after_cancel", "confirmation_refused", "confirmation_waiting"];

/** An operator who is honest: an outcome is recorded only as the provider's dashboard shows it. */
function chooseRemedy(
  { dice, accounts, journal }: World,
  { kind, remedies, evidence, account: name }: Case,
): Remedy | undefined {
  if (kind === "notice_parked") return "resend";
  if (kind === "operation_unknown") {
    const account = accounts.find((known) => known.name === name);
    const neverArrived = account?.can.refunds?.carriesOurId && !journal.actedOn.has(String(evidence.operationId));
    return neverArrived ? "record_failed" : "recheck";
  }
  // These need a fact from outside, such as a store's console.
  const offered = remedies.filter((remedy) => !/^(assign|end_access|record_.*)$/.test(remedy));
  return offered.length > 0 ? dice.pick(offered) : undefined;
}

/** Opens a case, and acts on it `ticks` later without reloading. */
async function resolve(world: World, actor: string, shown: Case, ticks: number, chosen?: Remedy): Promise<void> {
  const { orderId } = shown;
  const order = orderId ? await call(world, "", "open the order", ({ orders }) => orders.get(orderId)) : null;
  await world.wait(ticks);
  const remedy = chosen ?? chooseRemedy(world, shown);
  if (!remedy) return;
  const key = world.journal.keyOf(shown.orderId) ?? "";
  const sale = world.journal.sales.get(key);
  if (sale && remedy === "accept") sale.onTerms = true;
  // With only a reservation there is nothing to refund, so the remedy cancels.
  if (sale && remedy === "refund" && shown.kind.startsWith("confirmation_")) sale.cancelAsked = true;
  if (sale && (remedy === "refund" || remedy === "credit")) {
    sale.returnsAll ||= RETURNING_ALL.includes(shown.kind);
    sale.debtSettled ||= shown.kind === "refund_failed";
    sale.remediedAt.push(world.scheduler.now);
  }
  world.history.count("case remedy");
  await call(world, key, `${actor} chooses ${remedy} on the ${shown.kind} case`, ({ cases }) =>
    cases.resolve(shown.id, { remedy, note: "Checked in the dashboard." }, { actor, ifRevision: order?.revision }),
  );
}

async function openCases(world: World, orderId?: string): Promise<Case[]> {
  const query = { status: "open", limit: 200, orderId } as const;
  return (await call(world, "", "list the cases", ({ cases }) => cases.list(query)))?.data ?? [];
}

/** Two operators open the list of cases and settle some. The second acts later, and doesn't reload. */
export async function workCases(world: World): Promise<void> {
  const { dice } = world;
  const shown = await openCases(world);
  const work = async (actor: string, share: number, ticks: number): Promise<void> => {
    await Promise.all(shown.filter(() => dice.chance(share)).map((found) => resolve(world, actor, found, ticks)));
  };
  await Promise.all([work("the first operator", 0.3, 0), work("the second operator", 0.2, dice.between(0, 2))]);
}

/** An operator opens the order's case of this kind, if it has one, and applies the remedy. */
export async function workCase(
  world: World,
  { id }: Pick<Purchase, "id">,
  kind: Case["kind"],
  remedy?: Remedy,
): Promise<void> {
  const shown = (await openCases(world, id)).find((found) => found.kind === kind);
  if (shown) await resolve(world, "an operator", shown, 0, remedy);
}

/** The providers finish the refunds that are pending. Where refunds are slow, a bank may also bounce a finished one. */
export function moveRefunds({ accounts, dice, history, journal }: World, mayFail: boolean): void {
  for (const { simulator } of accounts) {
    const booked = simulator.books();
    const everSlow = booked.some(({ refunds }) => refunds.some(({ status }) => status === "pending"));
    for (const { refunds, attemptId } of booked) {
      for (const { reference, status } of refunds) {
        const risk = journal.sales.get(journal.keyOf(attemptId) ?? "")?.unlucky
          ? 0.5
          : status === "pending"
            ? 0.15
            : 0.03;
        const fails = mayFail && everSlow && status !== "failed" && dice.chance(risk);
        if (!fails && status !== "pending") continue;
        if (fails) history.fault(`${status} refund fails`, journal.keyOf(attemptId) ?? "", reference);
        else history.note(journal.keyOf(attemptId) ?? "", `the provider finishes refund ${reference}`);
        simulator.settleRefund(reference, fails ? "failed" : "succeeded");
      }
    }
  }
}
