import { type Table, unixSeconds, type World } from "../../../simulator-kit/index.ts";
import type { StripePermissions } from "./permissions.ts";
import type * as Records from "./records.ts";

/** Switches for what only Stripe does, to be flipped at any time. */
export interface StripeQuirks {
  /** Tells each fact a second time under another event id, as a `snapshot` event or a `thin` one. */
  twinEvents: "none" | "snapshot" | "thin";
  /** How far search trails the other reads. The default is a minute; in an outage Stripe's reaches an hour. */
  searchLagMs: number;
  /** A secret that is being rolled. While it is set, each webhook is signed with it as well, and first. */
  previousWebhookSecret: string | null;
  /** On at first, as on a new account: a session that doesn't opt out of Managed Payments is refused. */
  managedPayments: boolean;
  /** The number of the card that buyers type in. While it is null, as at first, the first ends in 4242 and each later one differs. */
  cardNumber: string | null;
  /** How a `slow` payment is made. A voucher leaves its intent in `requires_action` until `clear`. */
  slowMethod: "bank_debit" | "voucher";
  /** Why a card is `declined_for_good`. */
  finalDecline: "stolen_card" | "mandate_canceled";
  /** A partial capture lists what it lets go as a refund, as under API versions before basil. */
  releasesAsRefunds: boolean;
  /** Chargebacks are settled in pounds at a moving rate, with a further line that corrects the conversion. */
  convertsDisputes: boolean;
}

/** One merchant's objects at Stripe. */
export interface Account {
  id: string;
  world: World;
  quirks: StripeQuirks;
  secretKey: string;
  webhookSecret: string;
  restrictedKeys: Map<string, StripePermissions>;
  methodsMade: number;
  sessions: Table<Records.Session, "attempt" | "payment_intent" | "customer">;
  intents: Table<Records.Intent, "attempt" | "customer">;
  setupIntents: Table<Records.SetupIntent, "attempt" | "customer">;
  charges: Table<Records.Charge, "payment_intent" | "customer">;
  transactions: Table<Records.BalanceTransaction, "source">;
  refunds: Table<Records.Refund, "payment_intent" | "charge">;
  disputes: Table<Records.Dispute, "payment_intent" | "charge">;
  payouts: Table<Records.Payout>;
  customers: Table<Records.Customer, "email">;
  methods: Table<Records.PaymentMethod, "customer">;
  subscriptions: Table<Records.Subscription>;
  invoices: Table<Records.Invoice, "subscription">;
  invoicePayments: Table<Records.InvoicePayment, "invoice">;
  events: Table<Records.StripeEvent>;
}

export function openAccount(world: World, quirks: StripeQuirks): Account {
  const customer = (row: { customer: string | null }): string | null => row.customer;
  const payment_intent = (row: { payment_intent: string | null }): string | null => row.payment_intent;
  const charge = (row: { charge: string }): string => row.charge;
  return {
    id: `acct_${world.random(16)}`,
    world,
    quirks,
    secretKey: `sk_${world.mode}_${world.random(48)}`,
    webhookSecret: `whsec_${world.random(32)}`,
    restrictedKeys: new Map(),
    methodsMade: 0,
    sessions: world.table({ attempt: (row: Records.Session) => attemptOf(row), payment_intent, customer }),
    intents: world.table({ attempt: (row: Records.Intent) => attemptOf(row), customer }),
    setupIntents: world.table({ attempt: (row: Records.SetupIntent) => attemptOf(row), customer }),
    charges: world.table<Records.Charge, "payment_intent" | "customer">({ payment_intent, customer }),
    transactions: world.table({ source: (row: Records.BalanceTransaction) => row.source }),
    refunds: world.table<Records.Refund, "payment_intent" | "charge">({ payment_intent, charge }),
    disputes: world.table<Records.Dispute, "payment_intent" | "charge">({ payment_intent, charge }),
    customers: world.table({ email: (row: Records.Customer) => row.email }),
    methods: world.table<Records.PaymentMethod, "customer">({ customer }),
    payouts: world.table(),
    subscriptions: world.table(),
    invoices: world.table({ subscription: (row: Records.Invoice) => row.parent.subscription_details.subscription }),
    invoicePayments: world.table({ invoice: (row: Records.InvoicePayment) => row.invoice }),
    events: world.table(),
  };
}

export function attemptOf(row: Records.Session | Records.Intent | Records.SetupIntent): string | null {
  return row.metadata.attempt_id ?? (row.object === "checkout.session" ? row.client_reference_id : null);
}

/** The fields that every new object starts with. */
export function stamp<Kind extends Records.Kind>(
  { world }: Account,
  object: Kind,
  prefix: string,
): { id: string; object: Kind; created: number } {
  return { id: `${prefix}_${world.random(24)}`, object, created: unixSeconds(world.now()) };
}
