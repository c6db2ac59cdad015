import { COLUMN_ROLES, type ColumnRole } from "../../backoffice/statement-files/statement-file.ts";
import type { StatementInput } from "../../backoffice/statements/import.ts";
import type { Field } from "./fields.ts";
import type { Query, Visit } from "./visit.ts";

const choice = (name: string, label: string, choices: Record<string, string>): Field => ({
  name,
  label,
  choices: Object.entries({ "": "Not said", ...choices }),
});

const COLUMN_WORDS: Record<ColumnRole, string> = {
  date: "dates",
  valueDate: "value dates",
  amount: "amounts, in or out",
  debit: "money out",
  credit: "money in",
  fee: "fees",
  balance: "balances",
  currency: "currencies",
};

/** All that a person can say of a bank's file, under the library's names. */
export const QUESTIONS: Field[] = [
  choice("dateOrder", "Order of dates", { dmy: "Day first", mdy: "Month first", ymd: "Year first" }),
  choice("decimalMark", "Mark before the decimals", { ".": "A point", ",": "A comma" }),
  choice("unsigned", "A sum with no sign is", { in: "Money in", out: "Money out" }),
  choice("fees", "A fee is", { separate: "Taken on top of the amount", included: "Part of the amount" }),
  { name: "account", label: "This bank's account number in the file", optional: true },
  { name: "encoding", label: "Encoding", hint: "Such as windows-1252, if accented letters are wrong.", optional: true },
  ...COLUMN_ROLES.map((role, index) => ({
    name: `columns.${role}`,
    label: `Column of ${COLUMN_WORDS[role]}`,
    hint: index === 0 ? "Give each column's heading, or its number counting from 1." : undefined,
    optional: true,
  })),
];

/** The fields that answer what the library asked. */
export function fieldsFor(asked: string | undefined): Field[] {
  return QUESTIONS.flatMap((each) =>
    each.name === asked ? { ...each, optional: false } : each.name.startsWith(`${asked}.`) ? each : [],
  );
}

export function typedAnswers({ query }: Visit): Query {
  return Object.fromEntries(QUESTIONS.flatMap(({ name }) => (query[name] ? [[name, query[name].trim()]] : [])));
}

/** The library checks them, and names any that is wrong. */
export function answersIn(visit: Visit): Partial<StatementInput> {
  const answers: Record<string, unknown> = {};
  const columns: Record<string, string | number> = {};
  for (const [name, value = ""] of Object.entries(typedAnswers(visit))) {
    const [, role] = name.split(".");
    if (role) columns[role] = /^\d+$/.test(value) ? Number(value) : value;
    else answers[name] = value;
  }
  return Object.keys(columns).length > 0 ? { ...answers, columns } : answers;
}
