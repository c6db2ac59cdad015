import type { BookedLine, BookedPayout } from "../../src/providers/simulator-kit/simulator.ts";
import { type Evidence, type Finding, index, total } from "./evidence.ts";
import type { Journal } from "./journal.ts";

const DAY = 86_400_000;

interface Habits {
  /** Which of a payout's lines its API gives. */
  lists: "all" | "payments" | "none";
  showsFailure: boolean;
  /** The bank's text tells one of its payouts from another. */
  quotesReference: boolean;
  /** It lists a reserve as an adjustment like any other. */
  hidesReserves?: true;
  /** It pays out charges of saved cards, the first one too, and lists none of them. */
  hidesCardCharges?: true;
}

/** What each provider that lists payouts tells of them. */
export const HABITS: Record<string, Habits> = {
  stripe: { lists: "all", showsFailure: true, quotesReference: true },
  razorpay: { lists: "all", showsFailure: true, quotesReference: true, hidesReserves: true },
  klarna: { lists: "all", showsFailure: false, quotesReference: true },
  paystack: { lists: "payments", showsFailure: true, quotesReference: true },
  myfatoorah: { lists: "payments", showsFailure: false, quotesReference: true },
  stitch: { lists: "payments", showsFailure: true, quotesReference: false, hidesCardCharges: true },
  payfast: { lists: "none", showsFailure: true, quotesReference: false },
};

interface BankLine {
  at: number;
  amountMinor: number;
  currency: string;
  text: string;
}

/** What the shop's banks book of these payouts. They are quick, and take back one that fails. */
export function bankLinesOf(payouts: BookedPayout[], { banks, neverBanked }: Journal): BankLine[] {
  return payouts
    .filter(({ id, currency }) => banks.has(currency) && !neverBanked.has(id))
    .flatMap(({ credits, currency, createdAt, failedAt }) =>
      credits.flatMap(({ bankReference: text, amountMinor }) => [
        { at: createdAt, amountMinor, currency, text },
        ...(failedAt === null ? [] : [{ at: failedAt, amountMinor: -amountMinor, currency, text }]),
      ]),
    );
}

/** Among more unlisted refunds and disputes than this, several mixtures may come to one sum, so none is proof. */
const DEDUCTIONS_MAX = 20;

const net = (lines: BookedLine[]): number => total(lines, ({ amountMinor, feeMinor }) => amountMinor - feeMinor);

/** Each payout is booked once, as what the provider's books say that it is made of, and reaches the bank once. */
export function* payoutsAddUp(evidence: Evidence): Iterable<Finding> {
  const { providers, payouts, payments, journal, now } = evidence;
  const recordedAs = index(payouts, ({ account, reference }) => `${account} ${reference}`);
  const paymentsAs = index(payments, ({ account, reference }) => `${account} ${reference}`);
  const entriesOf = index(evidence.payoutEntries, (entry) => entry.payout_id);
  const linesOf = index(evidence.payoutLines, (line) => line.payout_id);
  const charges = new Set<string | null>(
    evidence.attempts.flatMap(({ id, kind, saves_card }) => (kind === "card" || saves_card ? id : [])),
  );
  const shown = evidence.cases.filter(({ status, decided }) => status === "open" || decided);
  const casesOf = index(shown, (row) => `${row.kind} ${row.evidence.payoutId}`);

  for (const { name, simulator } of providers) {
    const { lists, hidesReserves, hidesCardCharges } = HABITS[simulator.provider] ?? {};
    const allLines = simulator.payouts().flatMap(({ lines }) => lines);
    const hidden = new Set(
      simulator
        .books()
        .flatMap(({ reference, attemptId }) => (hidesCardCharges && charges.has(attemptId) ? reference : [])),
    );
    const deductions =
      lists === "payments" ? total(simulator.books(), ({ refunds, disputes }) => refunds.length + disputes.length) : 0;
    // What went back before a payment was imported may have come off a payout that was never read.
    const isImportsDeduction = ({ kind, paymentReference }: BookedLine): boolean =>
      lists === "payments" &&
      kind !== "payment" &&
      paymentsAs(`${name} ${paymentReference}`).some(({ found_by }) => found_by === "import");
    const canBeExplained =
      deductions <= DEDUCTIONS_MAX &&
      !allLines.some((line) => hidden.has(line.paymentReference ?? "") || isImportsDeduction(line));
    const known = new Set(simulator.payouts().map(({ id }) => id));
    for (const { account, reference } of payouts)
      if (account === name && !known.has(reference))
        yield { rule: "money invented", key: null, text: `${name} never paid out ${reference}.` };

    // One that was made since the last daily reconciliation is not late yet.
    for (const theirs of simulator.payouts().filter(({ createdAt }) => createdAt < now - 2 * DAY)) {
      const what = `${name}'s payout ${theirs.id}`;
      const [ours] = recordedAs(`${name} ${theirs.id}`);
      if (!ours) {
        yield { rule: "payout lost", key: null, text: `We never recorded ${what}.` };
        continue;
      }
      const differs = (subject: string, we: unknown, they: unknown): Finding[] =>
        we === they
          ? []
          : [{ rule: "payout differs", key: null, text: `${subject} of ${what}: we have ${we}, not ${they}.` }];
      const debited = (account: string): number =>
        total(entriesOf(ours.id), ({ debit, credit, amount_minor }) =>
          debit === account ? amount_minor : credit === account ? -amount_minor : 0,
        );
      const needsCase = (kind: string): Finding[] =>
        casesOf(`${kind} ${ours.id}`).length > 0 || shown.filter((row) => row.kind === kind).length >= 10
          ? []
          : [{ rule: "no case", key: null, text: `${what} has no ${kind} case.` }];

      const failed = theirs.status === "failed";
      yield* differs("The sum sent", debited("in_transit"), failed ? 0 : theirs.amountMinor);
      if (theirs.createdAt < journal.bankedTo && journal.banks.has(theirs.currency)) {
        const banked = bankLinesOf([theirs], journal);
        const status = failed ? "failed" : banked.length > 0 ? "arrived" : "in_transit";
        yield* differs("The status", ours.status, status);
        yield* differs(
          "The sum at the bank",
          ours.banked_minor,
          total(banked, (line) => line.amountMinor),
        );
        if (status === "in_transit") yield* needsCase("payout_overdue");
      }

      // A failed payout's lines are paid out again, unless its whole sum is carried into a later one.
      if (lists === "none" || (failed && linesOf(ours.id).length === 0)) continue;
      const foreign = theirs.lines.filter(
        ({ paymentReference }) => paymentReference && paymentsAs(`${name} ${paymentReference}`).length === 0,
      );
      const unlisted = foreign.filter(({ kind }) => lists === "payments" && kind !== "payment");
      const unexplainedMinor = theirs.shortMinor - net(unlisted);
      if (canBeExplained) yield* differs("What is unexplained", debited("unexplained"), unexplainedMinor);
      yield* differs("Other systems' share", debited("other_systems"), net(unlisted) - net(foreign));
      yield* differs(
        "The reserve",
        debited("reserves"),
        -net(theirs.lines.filter(({ kind }) => kind === "reserve" && !hidesReserves)),
      );
      if (debited("unexplained") !== 0) yield* needsCase("payout_unexplained");

      const paidFor = theirs.lines.flatMap(({ kind, paymentReference }) =>
        kind === "payment" && !hidden.has(paymentReference ?? "")
          ? paymentsAs(`${name} ${paymentReference}`).map(({ id }) => id)
          : [],
      );
      const tied = linesOf(ours.id).flatMap(({ kind, payment_id }) => (kind === "payment" && payment_id) || []);
      const untied = new Set(paidFor).symmetricDifference(new Set(tied));
      yield* differs("The payments that only one side lists", [...untied].join(), "");
    }
  }
}
