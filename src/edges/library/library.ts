import type { z } from "zod";
import type { casesQuery } from "../../backoffice/cases/list.ts";
import type { RemedyInput } from "../../backoffice/cases/resolve.ts";
import type { ImportInput } from "../../backoffice/imports/import.ts";
import type { Erasure, ErasureInput } from "../../backoffice/privacy/erase.ts";
import type { ReconcileInput } from "../../backoffice/reconciliation/reconcile.ts";
import type { reconciliationsQuery } from "../../backoffice/reconciliation/reconciliations.ts";
import type { ReportCalls } from "../../backoffice/reports/library.ts";
import type { customersQuery } from "../../backoffice/search/customers.ts";
import type { refundsQuery } from "../../backoffice/search/refunds.ts";
import type { searchQuery } from "../../backoffice/search/search.ts";
import type { cardSetupInput } from "../../billing/customers/customers.ts";
import type { MembershipCalls } from "../../billing/memberships/library.ts";
import type { PurchaseCalls } from "../../billing/purchases/library.ts";
import type { Worker } from "../../core/engine/worker.ts";
import type { Acting, ActingOnOrder } from "../../core/records/acting.ts";
import type { actionsQuery } from "../../core/records/actions.ts";
import type { AccountHealth, Audit, Import, Reconciliation } from "../../core/shapes/accounts.ts";
import type { Customer, CustomerSummary } from "../../core/shapes/customers.ts";
import type { Capture, Case, Order, Payment, Refund, StartedAttempt, TimelineEntry } from "../../core/shapes/orders.ts";
import type { Found, GatewayEvent, Notice, OperatorAction } from "../../core/shapes/support.ts";
import type { AttemptInput } from "../../flows/attempts/start.ts";
import type { noticesQuery } from "../../flows/notices/list.ts";
import type { CallersTransaction } from "../../flows/orders/callers-client.ts";
import type { OrderInput } from "../../flows/orders/create.ts";
import type { cancelInput, captureInput, confirmInput } from "../../flows/orders/decisions.ts";
import type { ordersQuery } from "../../flows/orders/read.ts";
import type { PaymentInput, reversalInput } from "../../flows/payments/attested.ts";
import type { RefundInput } from "../../flows/payments/refunds.ts";
import type { eventsQuery } from "../../inbox/events.ts";
import type { Page } from "../../platform/database/pages.ts";

/** Every call that the HTTP API has. Each throws a `PaidonceError` for an expected failure. */
export interface Library {
  orders: {
    /** The same key gives the same order. With `transaction`, it commits or rolls back with the caller's own rows. */
    create(input: OrderInput, options?: { transaction?: CallersTransaction }): Promise<Order>;
    get(id: string): Promise<Order>;
    list(query?: z.input<typeof ordersQuery>): Promise<Page<Order>>;
    /** Asks the provider about its open attempts now, as a buyer's return does, and gives the order. */
    refresh(id: string, by?: Acting): Promise<Order>;
    /** Refused once it is paid. Open checkouts are closed, and reservations released. */
    cancel(id: string, input?: z.input<typeof cancelInput>, by?: ActingOnOrder): Promise<Order>;
    /** Says "ship". Refused for an order that isn't covered, unless `terms` are named. */
    confirm(id: string, input?: z.input<typeof confirmInput>, by?: ActingOnOrder): Promise<Order>;
    /** Bills an invoice from the order's reservation. The rest is released unless `final` is false. */
    capture(id: string, input: z.input<typeof captureInput>, by?: ActingOnOrder): Promise<Capture>;
    /** Lets go of whatever is still reserved. */
    release(id: string, by?: ActingOnOrder): Promise<Order>;
    /** All that happened to it, oldest first. */
    timeline(id: string): Promise<TimelineEntry[]>;
  };
  attempts: {
    /** Gives the order's payable checkout, making one if need be. With `cardId` it charges that saved card. */
    create(orderId: string, input?: AttemptInput, by?: ActingOnOrder): Promise<StartedAttempt>;
  };
  payments: {
    get(id: string): Promise<Payment>;
    /** Records bank or cash money on an operator's word, or spends the customer's balance. Once for each reference. */
    record(orderId: string, input: PaymentInput, by?: ActingOnOrder): Promise<Payment>;
    /** Corrects a bank or cash payment that was recorded by mistake. */
    reverse(id: string, input: z.input<typeof reversalInput>, by?: ActingOnOrder): Promise<Payment>;
  };
  refunds: {
    /** The same key gives the same refund. It is sent at once if it can be, and otherwise stays `pending` until it is. */
    create(input: RefundInput, by?: ActingOnOrder): Promise<Refund>;
    get(id: string): Promise<Refund>;
    list(query?: z.input<typeof refundsQuery>): Promise<Page<Refund>>;
  };
  customers: {
    get(id: string): Promise<Customer>;
    /** Every customer id that has an order or a membership, in the order of the ids. */
    list(query?: z.input<typeof customersQuery>): Promise<Page<CustomerSummary>>;
    /** Saves a card without a payment. Send the buyer to the attempt's `url`. */
    saveCard(id: string, input: z.input<typeof cardSetupInput>): Promise<StartedAttempt>;
    removeCard(id: string, cardId: string, by?: Acting): Promise<void>;
    /** Erases a person's data for good, and keeps the books. Refused while something needs it, and harmless to repeat. */
    erase(input: ErasureInput, by?: Acting): Promise<Erasure>;
  };
  memberships: MembershipCalls;
  purchases: PurchaseCalls;
  events: {
    list(query?: z.input<typeof eventsQuery>): Promise<Page<GatewayEvent>>;
    get(id: string): Promise<GatewayEvent & { body: string | null }>;
    /** Looks it up and settles it again, which is harmless to repeat. Refused once its payload has been removed. */
    replay(id: string, by?: Acting): Promise<GatewayEvent>;
    /** Replays every failed event, and tells how many there were. `notices` is as for `sweep`. */
    replayFailed(options?: { notices?: boolean }, by?: Acting): Promise<{ replayed: number }>;
  };
  notices: {
    list(query?: z.input<typeof noticesQuery>): Promise<Page<Notice>>;
    /** Sends a parked or failing notice now, under the same id. */
    resend(id: string, by?: Acting): Promise<Notice>;
  };
  cases: {
    list(query?: z.input<typeof casesQuery>): Promise<Page<Case>>;
    get(id: string): Promise<Case>;
    /** Applies one of the case's remedies. */
    resolve(id: string, input: RemedyInput, by?: ActingOnOrder): Promise<Case>;
  };
  /** Finds what an id, key, reference, email, pay link, provider's reference or event id names. */
  search(query: z.input<typeof searchQuery>): Promise<Found>;
  /** Who replayed, resent, reconciled, removed a card or changed a membership. An order's own are in its timeline. */
  actions: { list(query?: z.input<typeof actionsQuery>): Promise<Page<OperatorAction>> };
  reports: ReportCalls;
  accounts: { list(): Promise<AccountHealth[]> };
  reconciliations: { list(query?: z.input<typeof reconciliationsQuery>): Promise<Page<Reconciliation>> };
  /** Compares our books with the providers', repairs what it can, and opens cases for the rest. */
  reconcile(input?: ReconcileInput, by?: Acting): Promise<Reconciliation[]>;
  /** Gives orders to the payments that another system took on an account, so that they can be refunded and reported. */
  importPayments(input: ImportInput, by?: Acting): Promise<Import>;
  /** Checks every invariant of the stored data in one snapshot. It writes nothing, and can run beside the service. */
  audit(): Promise<Audit>;
  /**
   * Does the look-ups that are due, and all that follows from them. With `all`, every unfinished attempt is due.
   * With `notices: false` it leaves notices queued, and so never waits for the shop.
   */
  sweep(options?: { all?: boolean; notices?: boolean }): Promise<{ worked: number }>;
  /** Does all work that is due, for a host with no resident process. It starts nothing new after `budgetMs` (50 s). */
  runOnce(options?: { budgetMs?: number }): Promise<{ worked: number }>;
  /** The workers one by one, for a host that schedules them apart. */
  workers(): Promise<Worker[]>;
  /** Stops money calls and notices from leaving, in every process. It is the first step after a restore. */
  pause(): Promise<void>;
  /** Refused until every account has been reconciled since the pause, unless forced. */
  resume(options?: { force?: boolean }): Promise<void>;
  isPaused(): Promise<boolean>;
}
