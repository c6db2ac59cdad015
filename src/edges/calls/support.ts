import { casesQuery, getCase, listCases } from "../../backoffice/cases/list.ts";
import { previewCase } from "../../backoffice/cases/preview.ts";
import { remedyInput, resolveCase } from "../../backoffice/cases/resolve.ts";
import { resolveAllInput, resolveCases } from "../../backoffice/cases/resolve-all.ts";
import { assignCase, assignInput, snoozeCase, snoozeInput } from "../../backoffice/cases/triage.ts";
import { search as searchAll, searchQuery } from "../../backoffice/search/search.ts";
import { actionsQuery, listActions } from "../../core/records/actions.ts";
import { Case, ListedCase } from "../../core/shapes/orders.ts";
import { listOf, pageOf } from "../../core/shapes/parts.ts";
import {
  EventWithBody,
  Found,
  GatewayEvent,
  Notice,
  OperatorAction,
  Remedied,
  RemedyPreview,
  Replayed,
  Resent,
} from "../../core/shapes/support.ts";
import { listNotices, noticesQuery, resendInput, resendNotice, resendNotices } from "../../flows/notices/list.ts";
import { eventsQuery, getEvent, listEvents, replayEvent } from "../../inbox/events.ts";
import { replayFailed, replayInput } from "../library/run-due.ts";
import { call } from "./call.ts";

export const events = {
  list: call(listEvents, {
    name: "listEvents",
    address: "GET /v1/events",
    scope: "read",
    summary: "List the gateway log",
    takes: eventsQuery,
    gives: pageOf(GatewayEvent),
  }),
  /** Replays the failed events that match, or all of them, and tells what became of them. `notices` is as for `sweep`. */
  replayFailed: call(replayFailed, {
    name: "replayFailedEvents",
    address: "POST /v1/events/replay",
    scope: "work",
    summary: "Replay failed events",
    takes: replayInput,
    gives: Replayed,
  }),
  get: call(getEvent, {
    name: "getEvent",
    address: "GET /v1/events/:id",
    scope: "manage",
    summary: "Read an event, with its body",
    gives: EventWithBody,
  }),
  /** Looks it up and settles it again, which is harmless to repeat. Refused once its payload has been removed. */
  replay: call(replayEvent, {
    name: "replayEvent",
    address: "POST /v1/events/:id/replay",
    scope: "work",
    summary: "Replay an event",
    gives: GatewayEvent,
  }),
};

export const notices = {
  list: call(listNotices, {
    name: "listNotices",
    address: "GET /v1/notices",
    scope: "read",
    summary: "List notices",
    takes: noticesQuery,
    gives: pageOf(Notice),
  }),
  /** Sends all the parked and failing notices that match, each order's in sequence. */
  resendAll: call(resendNotices, {
    name: "resendNotices",
    address: "POST /v1/notices/resend",
    scope: "work",
    summary: "Send all parked and failing notices now",
    takes: resendInput,
    gives: Resent,
  }),
  /** Sends a parked or failing notice now, under the same id. */
  resend: call(resendNotice, {
    name: "resendNotice",
    address: "POST /v1/notices/:id/resend",
    scope: "work",
    summary: "Send a parked or failing notice now",
    gives: Notice,
  }),
};

export const cases = {
  list: call(listCases, {
    name: "listCases",
    address: "GET /v1/cases",
    scope: "read",
    summary: "List cases",
    takes: casesQuery,
    gives: pageOf(ListedCase, "CasePage"),
  }),
  /** Applies one remedy to the open cases of one kind that match, oldest first and up to 100 in a call. */
  resolveAll: call(resolveCases, {
    name: "resolveCases",
    address: "POST /v1/cases/resolve",
    scope: "manage",
    summary: "Apply one remedy to many cases",
    takes: resolveAllInput,
    gives: Remedied,
  }),
  get: call(getCase, {
    name: "getCase",
    address: "GET /v1/cases/:id",
    scope: "read",
    summary: "Read a case",
    gives: Case,
  }),
  /** Applies one of the case's remedies. */
  resolve: call(resolveCase, {
    name: "resolveCase",
    address: "POST /v1/cases/:id/resolve",
    scope: "manage",
    summary: "Apply one of a case's remedies",
    takes: remedyInput,
    gives: Case,
    ifMatch: true,
  }),
  /** Tells which of a case's remedies can be done as things stand, and the sum of each. */
  preview: call(previewCase, {
    name: "previewCase",
    address: "GET /v1/cases/:id/remedies",
    scope: "read",
    summary: "Tell what each of a case's remedies would do",
    gives: listOf(RemedyPreview),
  }),
  /** Says who is dealing with an open case. */
  assign: call(assignCase, {
    name: "assignCase",
    address: "POST /v1/cases/:id/assign",
    scope: "manage",
    summary: "Give a case to a person",
    takes: assignInput,
    gives: Case,
  }),
  /** Keeps an open case out of the console's sight until a time, or until what it says changes. */
  snooze: call(snoozeCase, {
    name: "snoozeCase",
    address: "POST /v1/cases/:id/snooze",
    scope: "manage",
    summary: "Put a case aside until a time",
    takes: snoozeInput,
    gives: Case,
  }),
};

/** Finds what an id, key, reference, email or pay link names, or orders by part of one, a name, a sum or a card's last four. */
export const search = call(searchAll, {
  name: "search",
  address: "GET /v1/search",
  scope: "read",
  summary: "Find what an id, key, reference or email names",
  takes: searchQuery,
  gives: Found,
});

/** Who replayed, resent, reconciled, removed a card or changed a membership. An order's own are in its timeline. */
export const actions = {
  list: call(listActions, {
    name: "listActions",
    address: "GET /v1/actions",
    scope: "read",
    summary: "List who replayed, resent or changed what",
    takes: actionsQuery,
    gives: pageOf(OperatorAction),
  }),
};
