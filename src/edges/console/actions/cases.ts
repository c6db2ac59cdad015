import type { ResolveAllInput } from "../../../backoffice/cases/resolve-all.ts";
import type { Remedied } from "../../../core/shapes/support.ts";
import { PaidonceError } from "../../../platform/errors.ts";
import { sumOf } from "../../../platform/money/amounts.ts";
import { DAY, HOUR } from "../../../platform/time.ts";
import { dateFilters } from "../filters.ts";
import { counted, moneyText, words } from "../format.ts";
import { type Fact, ownerCell, small, userText } from "../parts.ts";
import { type Visit, withQuery } from "../visit.ts";
import { type Action, done, type Form } from "./action.ts";
import { REMEDY_WORDS } from "./remedy.ts";

async function aboutCase({ library, id }: Visit): Promise<Pick<Form, "lead" | "back">> {
  return { lead: userText((await library.cases.get(id)).summary), back: `/cases/${id}` };
}

const assign: Action = async (visit) => {
  const { library, id, operator, engine } = visit;
  const names = engine.settings.console.operators.flatMap(({ name, role }) => (role === "act" ? name : []));
  const choices = [...new Set([operator.name, ...names])].map((name): [string, string] => [name, name]);
  return {
    ...(await aboutCase(visit)),
    title: "Assign the case",
    button: "Assign",
    // An app's own sign-in has people whom we don't know of.
    fields: [
      operator.fromHost
        ? { name: "to", label: "To", value: operator.name, optional: true, hint: "Leave it empty for nobody." }
        : { name: "to", label: "To", choices: [...choices, ["", "Nobody"]], optional: true },
    ],
    read: ({ to = null }) => ({
      async run(by) {
        const { assignee } = await library.cases.get(id);
        if (assignee !== null && assignee !== to && assignee !== visit.query.from)
          throw new PaidonceError(
            "transition_refused",
            `The case has been given to ${assignee} since you looked, so nothing was done.`,
          );
        await library.cases.assign(id, { to }, by);
        return done(`The case was given to ${to ?? "nobody"}.`);
      },
    }),
  };
};

const SNOOZES: [ms: number, label: string][] = [
  [DAY, "A day"],
  [4 * HOUR, "Four hours"],
  [3 * DAY, "Three days"],
  [7 * DAY, "A week"],
  [0, "No longer"],
];

const snooze: Action = async (visit) => ({
  ...(await aboutCase(visit)),
  title: "Snooze the case",
  button: "Snooze",
  fields: [
    {
      name: "until",
      label: "For",
      choices: SNOOZES.map(([ms, label]) => [String(ms), label]),
      hint: "It comes back sooner if what it says changes.",
    },
  ],
  read: ({ until }) => ({
    async run(by) {
      const ms = Number(until);
      await visit.library.cases.snooze(visit.id, { until: ms > 0 ? new Date(visit.now + ms) : null }, by);
      return done(ms > 0 ? "The case was snoozed." : "The case is back among the open ones.");
    },
  }),
});

/** What the list of cases is filtered by. */
export function caseFilters(visit: Visit): { kind?: string; account?: string; assignee?: string; snoozed: boolean } {
  const { kind, account, assignee, status } = visit.query;
  return { kind, account, assignee, snoozed: status === "snoozed", ...dateFilters(visit) };
}

function totalText(cases: Remedied["cases"]): string {
  const groups = Map.groupBy(cases, ({ currency }) => currency);
  const sums = [...groups].flatMap(([currency, some]) =>
    currency
      ? moneyText(
          sumOf(some, ({ amountMinor }) => amountMinor ?? 0),
          currency,
        )
      : [],
  );
  return sums.join(" and ");
}

const CASES_NAMED_MAX = 10;

const remedyAll: Action = async (visit) => {
  const { library, query } = visit;
  const asked = { ...caseFilters(visit), remedy: query.remedy } as ResolveAllInput;
  const { cases, more, digest } = await library.cases.resolveAll({ ...asked, dryRun: true });
  const { ready = [], refused = [] } = Object.groupBy(cases, ({ outcome }) => outcome);
  const { label, effect, needs } = REMEDY_WORDS[asked.remedy];
  const total = totalText(ready);
  const named = ready
    .slice(0, CASES_NAMED_MAX)
    .map(({ owner, amountMinor, currency }) =>
      small([
        ownerCell(visit, { ...owner, email: null, customerId: null }) || "The shop",
        currency && `: ${moneyText(amountMinor ?? 0, currency)}`,
      ]),
    );
  const facts: Fact[] = [
    ["Cases", [named, ready.length > CASES_NAMED_MAX && small(`and ${ready.length - CASES_NAMED_MAX} more`)]],
    ["In all", total],
    ["Left alone, as this can't be done for them", refused.length > 0 && refused.length],
    ["Afterwards", more && "More cases match than are taken at once, so do this again."],
  ];
  const { remedy: _, ...filters } = query;
  return {
    title: `${label}, for many cases`,
    lead: words(asked.kind),
    back: withQuery("/cases", filters),
    fields: needs.includes("note") ? [{ name: "note", label: "Note", hint: "Say what you found." }] : [],
    read({ note }) {
      if (ready.length === 0)
        throw new PaidonceError(
          "remedy_not_offered",
          `This can't be done for any open case that matches. ${refused[0]?.obstacle ?? ""}`,
        );
      return {
        confirm: {
          facts,
          button: `${label}: ${counted(ready.length, "case")}${total && `, ${total}`}`,
          warning: effect,
          token: digest,
        },
        async run(by) {
          const outcomes = (await library.cases.resolveAll({ ...asked, note, ifDigest: digest }, by)).cases;
          const resolved = outcomes.filter(({ outcome }) => outcome === "resolved").length;
          const left = outcomes.length - resolved;
          return done(`Resolved ${counted(resolved, "case")}.${left > 0 ? ` Still open: ${left}.` : ""}`, left === 0);
        },
      };
    },
  };
};

export const CASE_ACTIONS = { assign, snooze, "remedy-all": remedyAll };
