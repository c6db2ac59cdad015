import { html } from "hono/html";
import { assertWithinLimit } from "../../../backoffice/statement-files/statement-file.ts";
import { keepUpload, readUpload } from "../../../backoffice/statements/uploads.ts";
import type { StatementImport } from "../../../core/shapes/statements.ts";
import { PaidonceError } from "../../../platform/errors.ts";
import { assertMayAct, offerNow } from "../actions/action.ts";
import { type Field, field, hidden } from "../fields.ts";
import { counted, day, grouped, money } from "../format.ts";
import { redirect } from "../frame.ts";
import { card, empty, facts, note, tableCard, userText } from "../parts.ts";
import { answersIn, fieldsFor, QUESTIONS, typedAnswers } from "../statement-questions.ts";
import type { Content, Markup, Screen, Show, Visit } from "../visit.ts";

function uploadForm(visit: Visit, error?: PaidonceError): Screen {
  const banks = Object.entries(visit.engine.settings.banks);
  const choices = banks.map(([name, { currency }]): [string, string] => [name, `${name} (${currency})`]);
  const hint = "As the bank gave it: CAMT.053, CAMT.054, MT940, OFX, CSV or .xlsx, up to 32 MB.";
  const body = html`<div class="pad">${error && note(error.message, "bad")}${field({ name: "bank", label: "Bank account", choices })}
${field({ name: "file", label: "File", type: "file", hint })}</div>
<div class="pager"><a class="button" href="${visit.href("/bank")}">Go back</a><button class="button first">Preview</button></div>`;
  return {
    title: "Import a statement",
    lead: "You see how the file was read before any line is added. It may overlap earlier ones.",
    section: "/bank",
    status: error?.status,
    content: html`<form class="narrow" method="post" enctype="multipart/form-data" action="${visit.href("/bank/import")}">${card(null, body)}</form>`,
  };
}

export const uploadScreen: Show = async (visit) => {
  assertMayAct(visit);
  if (Object.keys(visit.engine.settings.banks).length > 0) return uploadForm(visit);
  const content = card(
    null,
    empty("No bank accounts", "Name them in the `banks` setting, and then import their files."),
  );
  return { title: "Import a statement", section: "/bank", content };
};

export async function takeUpload(visit: Visit, request: Request): Promise<Screen | Response> {
  assertMayAct(visit);
  const form = await request.formData().catch(() => undefined);
  const [bank, sent] = [form?.get("bank"), form?.get("file")];
  if (typeof bank !== "string" || !Object.hasOwn(visit.engine.settings.banks, bank) || !(sent instanceof File))
    return uploadForm(visit, new PaidonceError("invalid_request", "Choose a bank account and a file."));
  assertWithinLimit(sent.size);
  return redirect(visit.href(`/bank/uploads/${await keepUpload(visit.engine, { bank, file: await sent.bytes() })}`));
}

/** Answers that are not asked again go along with the form. */
function answerForm(visit: Visit, fields: Field[], button: string): Markup {
  const others = Object.entries(typedAnswers(visit)).filter(([name]) => !fields.some((each) => each.name === name));
  return html`<form class="narrow" action="${visit.href(visit.path)}">${hidden(Object.fromEntries(others))}
<div class="pad">${fields.map((each) => field(each, visit.query[each.name]))}<div><button class="button first">${button}</button></div></div></form>`;
}

const everyAnswer = (visit: Visit): Markup =>
  html`<details><summary>Read it another way</summary>${answerForm(visit, QUESTIONS, "Preview again")}</details>`;

const START_LINES = 12;

/** So that a person can answer without opening the file. A workbook has no text to show. */
function startOf(file: Uint8Array): Content {
  const text = new TextDecoder().decode(file.subarray(0, 2000));
  const lines = text.split(/\r\n|\r|\n/).slice(0, START_LINES);
  return text !== "" && !text.includes("\0") && card("How the file begins", html`<pre>${lines.join("\n")}</pre>`);
}

function preview(visit: Visit, result: StatementImport): Pick<Screen, "content" | "buttons"> {
  const { added, known, matched, unmatched, pending, warnings, sample } = result;
  const figures = facts(
    [
      ["New lines", grouped(added)],
      ["Known already", grouped(known)],
      ["Would be matched", grouped(matched)],
      ["Left to a person", grouped(unmatched)],
      ["Not booked yet", pending > 0 && grouped(pending)],
    ],
    "figures",
  );
  const label = added > 0 ? `Import ${counted(added, "line")}` : "Import its balances";
  return {
    buttons: offerNow(visit, "import-statement", visit.id, label, { first: true, query: typedAnswers(visit) }),
    content: [
      warnings.map((warning) => note(warning, "warn")),
      card(null, [figures, everyAnswer(visit)]),
      tableCard(added > sample.length ? "The first new lines" : "New lines", sample, [
        ["Booked", ({ bookedOn }) => day(bookedOn)],
        ["Text", ({ text }) => userText(text)],
        ["Money in", ({ amountMinor, currency }) => amountMinor >= 0 && money(amountMinor, currency), "end"],
        ["Money out", ({ amountMinor, currency }) => amountMinor < 0 && money(-amountMinor, currency), "end"],
      ]),
    ],
  };
}

export const previewScreen: Show = async (visit) => {
  assertMayAct(visit);
  const upload = await readUpload(visit.engine, visit.id);
  const about = { section: "/bank", lead: `For the bank account "${upload.bank}". Nothing has been imported yet.` };
  try {
    const result = await visit.library.statements.import({ ...upload, ...answersIn(visit), dryRun: true });
    return { ...about, title: "Preview", ...preview(visit, result) };
  } catch (error) {
    if (!(error instanceof PaidonceError) || error.status >= 500) throw error;
    const asked = error.code === "statement_unclear" ? fieldsFor(error.fields[0]?.field) : [];
    const buttons = html`<a class="button" href="${visit.href("/bank/import")}">Choose another file or bank</a>`;
    const remembered = html`<div class="pad">${note(error.message, "warn")}<small>Your answer is remembered for this bank.</small></div>`;
    const form =
      asked.length > 0
        ? [remembered, answerForm(visit, asked, "Preview")]
        : [html`<div class="pad">${note(error.message, "bad")}</div>`, everyAnswer(visit)];
    const title = asked.length > 0 ? "A question about the file" : "The file can't be read";
    return { ...about, title, buttons, content: [card(null, form), startOf(upload.file)] };
  }
};
