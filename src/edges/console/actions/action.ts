import { html } from "hono/html";
import { type ActingOnOrder, changedSince } from "../../../core/records/acting.ts";
import { invalidFields, messageOf, PaidonceError } from "../../../platform/errors.ts";
import { formatAmount } from "../../../platform/money/amounts.ts";
import { type Field, field, hidden } from "../fields.ts";
import { grouped } from "../format.ts";
import { redirect } from "../frame.ts";
import { card, type Fact, facts, note } from "../parts.ts";
import { parseTypedAmount } from "../typed-amount.ts";
import type { Content, Markup, Query, Screen, Visit } from "../visit.ts";
import { FORM_KEY, type Outcome, once, outcomeOf } from "./once.ts";

/** What an operator has asked for, checked and ready to do. */
export interface Intent {
  /** Where money moves: what they must see and agree to first. */
  confirm?: {
    facts: Fact[];
    button: string;
    warning: string;
    /** Stands for whatever else must not have changed, beside the sums on the button. */
    token?: string;
  };
  run(by: ActingOnOrder, key: string): Promise<Outcome>;
}

/** One thing that an operator can do to one record. */
export interface Form {
  title: string;
  lead: Content;
  /** The record's own page, where they end up. */
  back: string;
  /** The order, or payment in suspense, as the form was drawn from it. The action is refused if that changes. */
  shown?: { orderId: string | null; revision: number };
  fields?: Field[];
  /** The default is "Review", which leads to the confirmation. */
  button?: string;
  /** Throws for a field that is wrong. Blank fields are undefined. */
  read(typed: Query): Intent | Promise<Intent>;
}

export type Action = (visit: Visit) => Promise<Form>;

export function done(text: string, good = true): Outcome {
  return { text, tone: good ? "good" : "warn" };
}

export function amountField(currency: string, startMinor: number, hint: string): Field {
  const value = startMinor > 0 ? formatAmount(startMinor, currency) : undefined;
  return { name: "amountMinor", label: `Amount in ${currency}`, type: "amount", value, hint };
}

export function amountOf(typed: Query, currency: string, name = "amountMinor"): number {
  try {
    return parseTypedAmount(typed[name] ?? "", currency);
  } catch (error) {
    throw wrong(name, messageOf(error));
  }
}

export function wrong(name: string, message: string): PaidonceError {
  return invalidFields("invalid_request", [{ field: name, message }]);
}

function addressOf({ href }: Visit, action: string, id: string, more: Query = {}): string {
  return href(`/do/${action}`, { id, ...more });
}

const newKey = ({ engine }: Visit): string => engine.random(32);

interface Offer {
  first?: boolean;
  query?: Query;
}

/** A button that opens an action's form. Those who may not act see none. */
export function offer(visit: Visit, action: string, id: string, label: string, { first, query }: Offer = {}): Content {
  const address = addressOf(visit, action, id, query);
  return visit.operator.role === "act" && html`<a class="button ${first && "first"}" href="${address}">${label}</a>`;
}

/** A button that acts at once, for what asks nothing and moves no money. */
export function offerNow(
  visit: Visit,
  action: string,
  id: string,
  label: string,
  { first, query }: Offer = {},
): Content {
  return (
    visit.operator.role === "act" &&
    html`<form method="post" action="${addressOf(visit, action, id, query)}">${hidden({ key: newKey(visit) })}
<button class="button ${first && "first"}">${label}</button></form>`
  );
}

function formScreen(visit: Visit, form: Form, title: string, body: Content, buttons: Markup): Screen {
  const content = html`<form class="narrow" method="post" action="${visit.href(visit.path, visit.query)}">${card(null, [
    form.shown && hidden({ revision: String(form.shown.revision) }),
    body,
    html`<div class="pager"><a class="button" href="${visit.href(form.back)}">Go back</a>${buttons}</div>`,
  ])}</form>`;
  const section = form.back.replace(/^(\/\w+).*/, "$1");
  return { title, lead: form.lead, content, section };
}

export const SESSION_ENDED = "Your session had ended, so nothing was done.";

/** The library words its refusals for programmers. */
export function inPlainWords(message: string): string {
  const [, length] = /^Too big: expected string to have <=(\d+)/.exec(message) ?? [];
  if (length) return `Keep this to ${grouped(length)} characters.`;
  if (/^Too (big|small)/.test(message)) return `This is too ${message.startsWith("Too big") ? "large" : "small"}.`;
  return /^[a-z]/.test(message) ? `This ${message.replace(/\.$/, "")}.` : message;
}

function asking(visit: Visit, form: Form, key: string, typed?: Query, error?: PaidonceError): Screen {
  const { title, fields = [], button = "Review" } = form;
  const problemOf = (name: string): string | undefined =>
    error?.fields.flatMap((each) => (each.field.split(".").at(-1) === name ? inPlainWords(each.message) : []))[0];
  const elsewhere = error && !fields.some(({ name }) => problemOf(name));
  const body = html`<div class="pad">${hidden({ key })}${elsewhere && note(error.message, "bad")}
${fields.map((each) => field(each, typed && (typed[each.name] ?? ""), problemOf(each.name)))}
<small>This is kept under your name, <bdi>${visit.operator.name}</bdi>.</small></div>`;
  const screen = formScreen(visit, form, title, body, html`<button class="button first">${button}</button>`);
  return { ...screen, status: error?.status };
}

function agreementOf({ button, token = "" }: NonNullable<Intent["confirm"]>): string {
  return button + token;
}

function confirming(visit: Visit, form: Form, values: Query, confirm: NonNullable<Intent["confirm"]>): Screen {
  // The sums that were shown go with the form, so that nobody agrees to one sum and moves another.
  const body = html`${hidden({ ...values, agreed: agreementOf(confirm) })}${facts(confirm.facts)}
<div class="pad">${note(confirm.warning, "warn")}</div>`;
  const change = form.fields?.length ? html`<button class="button" name="change" value="yes">Change</button>` : null;
  const buttons = html`${change}<button class="button first">${confirm.button}</button>`;
  return formScreen(visit, form, `Confirm: ${form.title.toLowerCase()}`, body, buttons);
}

export function assertMayAct({ operator }: Visit): void {
  if (operator.role !== "act")
    throw new PaidonceError("forbidden", "Your account is read-only. Ask someone who may act.");
}

async function formOf(visit: Visit, action: Action): Promise<Form> {
  assertMayAct(visit);
  return action(visit);
}

/** The key is made here, when the form is drawn, and stays with it through every correction and the confirmation. */
export async function showAction(visit: Visit, action: Action): Promise<Screen> {
  const { interrupted, ...query } = visit.query;
  const form = await formOf(visit, action);
  if (interrupted) {
    const typed = { amountMinor: interrupted === "-" ? undefined : interrupted };
    const ended = new PaidonceError(
      "transition_refused",
      `${SESSION_ENDED} Fill in what is missing, and send it again.`,
    );
    return { ...asking({ ...visit, query }, form, newKey(visit), typed, ended), status: 200 };
  }
  const confirm = form.fields?.length ? undefined : (await form.read({})).confirm;
  return confirm ? confirming(visit, form, { key: newKey(visit) }, confirm) : asking(visit, form, newKey(visit));
}

export async function takeAction(visit: Visit, action: Action, sent: Query): Promise<Screen | Response> {
  const { engine, operator, path, query } = visit;
  const form = await formOf(visit, action);
  const { key = "", agreed, change } = sent;
  if (!FORM_KEY.test(key)) throw new PaidonceError("invalid_request", "This form is incomplete. Open it again.");
  const fields = form.fields ?? [];
  const typed: Query = Object.fromEntries(fields.map(({ name }) => [name, sent[name]?.trim() || undefined]));
  const ifRevision = form.shown && /^\d{1,9}$/.test(sent.revision ?? "") ? Number(sent.revision) : undefined;
  const isStale = ifRevision !== undefined && ifRevision !== form.shown?.revision;
  const staleError = (): Promise<PaidonceError> => changedSince(engine, form.shown?.orderId, ifRevision);
  if (change) return asking(visit, form, key, typed, isStale ? await staleError() : undefined);
  const read = async (): Promise<Intent> => {
    for (const { name, optional, choices } of fields) {
      if (!optional && typed[name] === undefined) throw wrong(name, "Fill this in.");
      if (choices && !choices.some(([value]) => value === (typed[name] ?? "")))
        throw wrong(name, "Choose one of these.");
    }
    return form.read(typed);
  };
  try {
    const confirm = agreed === undefined && (await read()).confirm;
    if (confirm && isStale) throw await staleError();
    if (confirm) return confirming(visit, form, { ...typed, key }, confirm);
    // Read only after the claim: a second click finds the money already moved, and must not show an error.
    await once(engine, key, [operator.name, path, query, typed], async () => {
      const intent = await read();
      if (intent.confirm && agreementOf(intent.confirm) !== agreed)
        throw new PaidonceError("transition_refused", "The sum has changed since you saw it. Review it again.");
      return intent.run({ actor: operator.name, ifRevision }, `console ${key}`);
    });
    return redirect(visit.href((await outcomeOf(engine, key))?.path ?? form.back, { done: key }));
  } catch (error) {
    if (!(error instanceof PaidonceError) || (error.status >= 500 && error.code !== "provider_unavailable"))
      throw error;
    // A change to the order explains any other error, so it is reported and the form is drawn afresh.
    if (error.code === "order_changed") return asking(visit, await formOf(visit, action), key, typed, error);
    return asking(visit, form, key, typed, isStale ? await staleError() : error);
  }
}
