import { html } from "hono/html";
import { dropUpload, readUpload } from "../../../backoffice/statements/uploads.ts";
import type { StatementLine } from "../../../core/shapes/statements.ts";
import { PaidonceError } from "../../../platform/errors.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import type { Field } from "../fields.ts";
import { counted, day, grouped, money, moneyText } from "../format.ts";
import { choicesIn, paymentsMadeBy, type Target, targetOf } from "../line-targets.ts";
import { type Fact, userText } from "../parts.ts";
import { answersIn } from "../statement-questions.ts";
import type { Query, Visit } from "../visit.ts";
import { type Action, amountField, amountOf, done, type Form, wrong } from "./action.ts";
import { orderName } from "./money.ts";

interface AboutLine {
  line: StatementLine;
  form: Pick<Form, "lead" | "back">;
  /** The line's revision on the page that offered the action. The library refuses it if the line has changed since. */
  revision: number;
}

async function aboutLine({ library, id, query }: Visit): Promise<AboutLine> {
  const line = await library.statements.line(id);
  const revision = Number(query.revision ?? line.revision);
  const since = revision !== line.revision && html` <strong>Somebody has ${line.status} it since you looked.</strong>`;
  const lead = [money(line.amountMinor, line.currency), " on ", day(line.bookedOn), ": ", userText(line.text), since];
  return { line, form: { lead, back: `/bank/lines/${id}` }, revision };
}

const importStatement: Action = async (visit) => ({
  title: "Import the statement",
  lead: "Its new lines are stored and matched.",
  back: "/bank",
  button: "Import",
  read: () => ({
    async run(by) {
      const { library, engine, id } = visit;
      const input = { ...(await readUpload(engine, id)), ...answersIn(visit) };
      const { added, matched, unmatched } = await library.statements.import(input, { actor: by.actor });
      await dropUpload(engine, id);
      return done(`Added ${counted(added, "line")}: ${grouped(matched)} matched and ${grouped(unmatched)} unmatched.`);
    },
  }),
});

/** A recorded transfer or refund has its own sum. Only an order's or a payout's share is a person's to say. */
const hasFreeSum = ({ kind }: Target): boolean => kind === "order" || kind === "payout";

function fieldsOf(line: StatementLine, target: Target, index: number, isAlone: boolean): Field[] {
  const { kind, name, currency, amountMinor, hasRecorded } = target;
  if (!hasFreeSum(target)) return [];
  const start = Math.abs(isAlone ? line.amountMinor : amountMinor);
  const sum = amountField(line.currency, start, `It awaits ${moneyText(amountMinor, currency)}.`);
  const question = (label: string, no: string, yes: string): Field => ({
    name: `says${index}`,
    label,
    choices: Object.entries({ no, yes }),
  });
  return [
    { ...sum, name: `sum${index}`, label: `${name}, in ${line.currency}` },
    ...(kind === "payout" ? [question("If that is not all of it", "More is coming", "No more is coming")] : []),
    ...(hasRecorded ? [question("Is this another transfer than the one recorded on it?", "No", "Yes")] : []),
  ];
}

function shareOf(line: StatementLine, target: Target, typed: Query, name: string): number {
  if (!hasFreeSum(target)) return target.amountMinor;
  return amountOf(typed, line.currency, name) * (target.kind === "payout" && line.amountMinor < 0 ? -1 : 1);
}

const matchLine: Action = async (visit) => {
  const { line, form, revision } = await aboutLine(visit);
  const targets = await Promise.all(choicesIn(visit).map((choice) => targetOf(visit, choice)));
  if (targets.length === 0) throw new PaidonceError("invalid_request", "Go back, and tick what the line is.");
  const text = (amountMinor: number): string => moneyText(amountMinor, line.currency);
  const hint = "Such as a bank's charge. It is needed only if the parts don't come to the line, and is not booked.";
  return {
    ...form,
    title: "Match the line",
    fields: [
      ...targets.flatMap((target, index) => fieldsOf(line, target, index, targets.length === 1)),
      { name: "rest", label: "What the rest is", hint, optional: true },
    ],
    read(typed) {
      const shares = targets.map((target, index) => {
        const { kind, id } = target;
        const says = typed[`says${index}`] === "yes" && { [kind === "payout" ? "isLast" : "isAnother"]: true };
        return { target, part: { kind, id, amountMinor: shareOf(line, target, typed, `sum${index}`), ...says } };
      });
      const restMinor = line.amountMinor - sumOf(shares, ({ part }) => part.amountMinor);
      if (restMinor !== 0 && !typed.rest)
        throw wrong("rest", `The parts leave ${text(restMinor)}. Change them, or say what that is.`);
      const rest = restMinor === 0 ? [] : [{ kind: "ignored" as const, amountMinor: restMinor, reason: typed.rest }];
      const parts = [...shares.map(({ part }) => part), ...rest];
      const excesses = shares.flatMap(({ target: { kind, name, amountMinor }, part }): Fact[] =>
        kind === "order" && part.amountMinor > amountMinor
          ? [[`More than is owed on ${name.replace("O", "o")}`, text(part.amountMinor - amountMinor)]]
          : [],
      );
      const doubt =
        excesses.length > 0
          ? " More comes than is owed, so make sure that this line does not repeat a transfer that is already on the order."
          : "";
      return {
        confirm: {
          facts: [
            ...shares.map(({ target, part }): Fact => [target.name, text(part.amountMinor)]),
            ...excesses,
            [`Ignored: ${typed.rest}`, restMinor !== 0 && text(restMinor)],
          ],
          button: `Match ${text(line.amountMinor)}`,
          warning: targets.some(({ kind }) => kind === "order")
            ? `The money is recorded as paid. Once an order is covered, the shop is told to ship.${doubt}`
            : "This says that the bank has shown the money. It can be undone.",
        },
        run: ({ actor }) =>
          visit.library.statements
            .match(line.id, { revision, parts }, { actor })
            .then(() => done("The line is matched.")),
      };
    },
  };
};

const ignoreLine: Action = async (visit) => {
  const { form, revision } = await aboutLine(visit);
  const { library, id } = visit;
  return {
    ...form,
    title: "Ignore the line",
    fields: [
      { name: "reason", label: "What it is", hint: "Such as rent or wages. Nothing is booked.", optional: true },
    ],
    button: "Ignore",
    read: ({ reason }) => ({
      run: ({ actor }) =>
        library.statements.ignore(id, { revision, reason }, { actor }).then(() => done("The line is ignored.")),
    }),
  };
};

const undoLine: Action = async (visit) => {
  const { line, form, revision } = await aboutLine(visit);
  const { library, id } = visit;
  const made = await paymentsMadeBy(visit, line);
  const facts = made.map(
    ({ order, payment: { amountMinor, writtenOffMinor, currency } }): Fact => [
      `Order ${orderName(order)}`,
      [
        `Its payment of ${moneyText(amountMinor, currency)} is reversed.`,
        writtenOffMinor > 0 && ` So is the write-off of ${moneyText(writtenOffMinor, currency)}.`,
        order.status === "confirmed" && " It is already confirmed, and this does not call its goods back.",
      ],
    ],
  );
  const warning =
    made.length > 0
      ? "An order then owes whatever its other payments don't cover."
      : line.matches.some(({ kind }) => kind === "payout")
        ? "The payout is then no longer shown as having reached the bank."
        : "No payment or refund changes.";
  return {
    ...form,
    title: "Undo the match",
    read: () => ({
      confirm: { facts: [...facts, ["Afterwards", "The line waits for a person."]], button: "Undo", warning },
      run: ({ actor }) =>
        library.statements.undo(id, { revision }, { actor }).then(() => done("The line is unmatched.")),
    }),
  };
};

/** The accounts whose payouts only a statement can show. */
export function withoutPayoutLists({ engine }: Visit): string[] {
  return engine.accounts.all.flatMap(({ name, adapter }) => (adapter.payouts ? [] : name));
}

const payoutFromLine: Action = async (visit) => {
  const { form, revision } = await aboutLine(visit);
  const { library, id } = visit;
  const choices = withoutPayoutLists(visit).map((name): [string, string] => [name, name]);
  return {
    ...form,
    title: "Record a payout",
    fields: [{ name: "account", label: "From the account", choices, hint: "Other providers list their own payouts." }],
    button: "Record the payout",
    read: ({ account = "" }) => ({
      run: ({ actor }) =>
        library.statements
          .recordPayout(id, { revision, account }, { actor })
          .then(() => done("The payout is recorded.")),
    }),
  };
};

const eraseLine: Action = async (visit) => ({
  ...(await aboutLine(visit)).form,
  title: "Erase the line's text",
  read: () => ({
    confirm: { facts: [["What stays", "Its date, sum and match."]], button: "Erase", warning: "It can't be undone." },
    run: ({ actor }) => visit.library.statements.erase(visit.id, { actor }).then(() => done("The text is erased.")),
  }),
});

export const STATEMENT_ACTIONS: Record<string, Action> = {
  "import-statement": importStatement,
  "match-line": matchLine,
  "ignore-line": ignoreLine,
  "undo-line": undoLine,
  "payout-from-line": payoutFromLine,
  "erase-line": eraseLine,
};
