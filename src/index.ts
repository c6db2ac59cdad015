export type { RemedyInput } from "./backoffice/cases/resolve.ts";
export type { ImportInput } from "./backoffice/imports/import.ts";
export type { Erasure, ErasureInput } from "./backoffice/privacy/erase.ts";
export type { ReconcileInput } from "./backoffice/reconciliation/reconcile.ts";
export type { ReportPayment } from "./backoffice/reports/lines.ts";
export type { Report, ReportRow } from "./backoffice/reports/report.ts";
export type { MembershipInput } from "./billing/memberships/create.ts";
export type { PurchaseCheckInput } from "./billing/purchases/commands.ts";
export type { Purchase } from "./billing/purchases/read.ts";
export type { Acting, ActingOnOrder } from "./core/records/acting.ts";
export type { CaseKind, Remedy } from "./core/rules/case-kinds.ts";
export type { NoticeType } from "./core/rules/draft.ts";
export type { ApiKey, Scope } from "./core/settings/api-keys.ts";
export type { ConsoleSettings, Identify, Operator } from "./core/settings/console.ts";
export type { AlertSettings, EmailSettings, Mail, MailContent } from "./core/settings/mail.ts";
export type { ConfirmCheck, PaymentsOptions, Shop } from "./core/settings/options.ts";
export type { AccountHealth, Audit, Import, Reconciliation, Violation } from "./core/shapes/accounts.ts";
export type { Card, Customer, CustomerSummary } from "./core/shapes/customers.ts";
export type { Entitlement } from "./core/shapes/entitlements.ts";
export type { Membership } from "./core/shapes/memberships.ts";
export type { HandledNotice, NoticeData, NoticeHandlers } from "./core/shapes/notices.ts";
export type {
  Attempt,
  Capture,
  Case,
  Dispute,
  Order,
  Payment,
  Refund,
  StartedAttempt,
  TimelineEntry,
} from "./core/shapes/orders.ts";
export type { Found, GatewayEvent, Notice, OperatorAction } from "./core/shapes/support.ts";
export type { Figures } from "./core/totals/figures.ts";
export { createPayments, type Payments } from "./edges/create-payments.ts";
export type { AttemptInput } from "./flows/attempts/start.ts";
export type { CallersTransaction } from "./flows/orders/callers-client.ts";
export type { OrderInput } from "./flows/orders/create.ts";
export type { PaymentInput } from "./flows/payments/attested.ts";
export type { RefundInput } from "./flows/payments/refunds.ts";
export type { Transaction } from "./platform/database/database.ts";
export type { Page } from "./platform/database/pages.ts";
export { type ErrorCode, PaidonceError } from "./platform/errors.ts";
export { formatAmount, type Money, parseAmount } from "./platform/money/amounts.ts";
export { currencyDigits } from "./platform/money/currencies.ts";
