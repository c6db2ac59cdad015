import { z } from "zod";
import { CASE_REMEDIES, type CaseKind, REMEDIES } from "../../../core/rules/case-kinds.ts";
import type { AccountHealth, Audit, Import, Reconciliation, Violation } from "../../../core/shapes/accounts.ts";
import { EVENT_STATUSES } from "../../../core/shapes/enums.ts";
import type { Case } from "../../../core/shapes/orders.ts";
import type { GatewayEvent, Notice } from "../../../core/shapes/support.ts";
import { membership } from "./customers.ts";
import { order, payment } from "./orders.ts";
import { anyObject, details, flag, int, maybeText, maybeTime, mode, oneOf, page, text, time, view } from "./parts.ts";

const eventFields = {
  id: text,
  account: text,
  type: text,
  key: text,
  status: z.enum(EVENT_STATUSES),
  detail: maybeText,
  orderId: maybeText,
  tries: int,
  receivedAt: time,
  lookedUpAt: maybeTime,
  finishedAt: maybeTime,
};

const event = view<GatewayEvent>(eventFields);

const notice = view<Notice>({
  id: text,
  type: text,
  destination: text,
  status: oneOf<Notice["status"]>({ pending: 0, delivered: 0, parked: 0, withheld: 0 }),
  orderId: maybeText,
  sequence: int,
  data: anyObject,
  tries: int,
  lastError: maybeText,
  createdAt: time,
  deliveredAt: maybeTime,
});

const aCase = view<Case>({
  id: text,
  kind: oneOf<CaseKind>(CASE_REMEDIES),
  status: oneOf<Case["status"]>({ open: 0, resolved: 0 }),
  orderId: maybeText,
  paymentId: maybeText,
  account: maybeText,
  summary: text,
  evidence: details,
  remedies: z.array(z.enum(REMEDIES)),
  actions: z.array(view<Case["actions"][number]>({ at: time, actor: maybeText, action: text, note: maybeText })),
  openedAt: time,
  resolvedAt: maybeTime,
});

const account = view<AccountHealth>({
  name: text,
  provider: text,
  mode,
  webhookUrl: maybeText,
  lastWebhookAt: maybeTime,
  backlog: int,
  refused: z.record(text, int),
  reconciledTo: maybeTime,
});

const reconciliation = view<Reconciliation>({
  id: text,
  account: text,
  status: oneOf<Reconciliation["status"]>({ running: 0, succeeded: 0, failed: 0 }),
  from: time,
  to: time,
  dryRun: flag,
  counts: view<Reconciliation["counts"]>({
    matched: int,
    repaired: int,
    needsRepair: int,
    mismatched: int,
    notOurs: int,
  }),
  findings: z.array(
    z.object({
      kind: text,
      reference: text,
      orderId: maybeText,
      verdict: z.enum(["repaired", "needs_repair", "mismatch"]),
    }),
  ),
  error: maybeText,
  startedAt: time,
  finishedAt: maybeTime,
});

export const BACK_OFFICE_RESPONSES = {
  Event: event,
  EventWithBody: view<GatewayEvent & { body: string | null }>({ ...eventFields, body: maybeText }),
  EventPage: page(event),
  Notice: notice,
  NoticePage: page(notice),
  Case: aCase,
  CasePage: page(aCase),
  Found: z.object({
    orders: z.array(order),
    moreOrders: flag,
    payments: z.array(payment),
    events: z.array(event),
    cases: z.array(aCase),
    memberships: z.array(membership),
    customerIds: z.array(text),
  }),
  ActionPage: page(z.object({ at: time, actor: text, text, subjectId: maybeText, orderId: maybeText })),
  Accounts: z.object({ data: z.array(account) }),
  Reconciliation: reconciliation,
  Reconciliations: z.object({ data: z.array(reconciliation) }),
  ReconciliationPage: page(reconciliation),
  Audit: view<Audit>({
    ok: flag,
    checked: int,
    violations: z.array(
      view<Violation>({ invariant: text, description: text, count: int, rows: z.array(z.looseObject({ id: text })) }),
    ),
  }),
  Import: view<Import>({
    account: text,
    status: oneOf<Import["status"]>({ succeeded: 0, failed: 0 }),
    from: time,
    to: time,
    dryRun: flag,
    counts: view<Import["counts"]>({ imported: int, alreadyImported: int, ours: int, unreadable: int, cases: int }),
    grossMinor: z.record(text, int),
    unreadable: z.array(z.object({ reference: text, why: text })),
    error: maybeText,
  }),
  Replayed: z.object({ replayed: int }),
  Worked: z.object({ worked: int }),
  Pause: z.object({ paused: flag }),
};
