import type pg from "pg";
import { z } from "zod";
import type { Logger } from "../../platform/log.ts";
import type { Network } from "../../platform/network.ts";
import type { Random } from "../../platform/random.ts";
import type { Clock } from "../../platform/time.ts";
import { baseUrl, httpUrl, rotatingSecret } from "../../providers/adapter-kit/settings.ts";
import type { Adapter } from "../../providers/contract/adapter.ts";
import { NOTICE_TYPES, type NoticeType } from "../rules/draft.ts";
import type { NoticeHandlers } from "../shapes/notices.ts";
import type { Order } from "../shapes/orders.ts";
import { type ApiKey, apiKeysSchema } from "./api-keys.ts";
import { type Bank, banksSchema } from "./banks.ts";
import { type BooksSettings, booksSchema } from "./books.ts";
import { type ConsoleSettings, consoleSchema } from "./console.ts";
import { type InvoiceSettings, invoicesSchema } from "./invoices.ts";
import { type AlertSettings, alertsSchema, type EmailSettings, emailSchema, orOff } from "./mail.ts";
import { type Shop, shopSchema } from "./shop.ts";

/**
 * The shop's stock and fulfilment check. It may run more than once for an order, and is tried again if it throws.
 * A refusal opens a case that offers a refund.
 */
export type ConfirmCheck = (order: Order) => Promise<true | { refuse: string }> | true | { refuse: string };

export type { Shop };

/** The settings of `createPayments`. A JSON config has those that are data. */
export interface PaymentsOptions {
  /** A PostgreSQL URL, or the app's own `pg` Pool. Everything is kept in the schema `paidonce`. */
  database: string | pg.Pool | undefined;
  /** Where buyers and providers reach the handler, such as `https://shop.example/payments`. */
  publicUrl: string;
  /** Merchant accounts by name. The name is in the account's webhook address, and may change without losing history. */
  accounts: Record<string, Adapter>;
  /** The shop's own bank accounts by name. Statements are imported into one, and buyers can pay into one with `details`. */
  banks?: Record<string, Bank>;
  /** The shop's own account names, for `paidonce export`. */
  books?: BooksSettings;
  /** Issues invoices and credit notes. Once any process has had it, every process does, until one starts with `false`. */
  invoices?: InvoiceSettings | false;
  /** Handlers for notices. One that throws is called again with the same notice id. `false` drops one for good. */
  on?: NoticeHandlers;
  /**
   * Posts notices as Standard Webhooks: those of `types`, or else all. While rotating the secret, give both and each
   * signs. Once any process has had it, notices wait for a process that has it, unless you give `false`.
   */
  notify?: { url: string; secret: string | string[]; types?: NoticeType[] } | false;
  /**
   * What stands between `paid` and `confirmed`. The default, `automatic`, is nothing. With `manual` an order waits for
   * `orders.confirm`. It holds for the whole shop: leaving it out keeps what another process or release stored.
   */
  confirm?: "automatic" | "manual" | ConfirmCheck;
  /** Bearer keys for `/v1` and `/metrics`, which are closed without one. A bare string may do everything. */
  apiKeys?: (string | ApiKey)[];
  /** Who may use the console at `/console`, which is closed without it. */
  console?: ConsoleSettings;
  shop?: Shop;
  /** Emails buyers. Once any process has had it, every process queues mail, until one starts with `false`. */
  email?: EmailSettings | false;
  /** Tells operators of new cases, which are otherwise logged as errors. `false` is as for `email`. */
  alerts?: AlertSettings | false;
  /** How long a checkout stays payable. The default is 60. Shorter hurries buyers; longer costs more look-ups. */
  checkoutMinutes?: number;
  /**
   * How long a second whole payment of a covered order waits for a person before it is refunded. The default is 24.
   * With `false` it waits until someone resolves its case. Leaving it out keeps the stored value.
   */
  refundDuplicatesAfterHours?: number | false;
  /** The default is true. Without the daily run, only `paidonce reconcile` finds what both webhook and sweeper missed. */
  reconcileDaily?: boolean;
  /**
   * How many days a finished webhook's raw payload is kept. The default is 90. Payloads hold personal data, so longer
   * keeps more of it; shorter leaves less to read or replay when a payment is questioned.
   * Leaving it out keeps the stored value.
   */
  payloadDays?: number;
  /** The default is true. Set it to false where only `paidonce migrate` may change the schema. */
  migrate?: boolean;
  /** The default writes warnings and errors to standard error, as JSON lines. */
  logger?: Logger;
  /** For tests: see `paidonce/testing`. It stands in for the host's clock, and for the database's too by default. */
  clock?: Clock;
  /** For tests of a host whose clock is wrong: this stands in for the database's. */
  databaseClock?: Pick<Clock, "now">;
  /** For tests. */
  random?: Random;
  /** For tests. */
  network?: Network;
}

function withMethod<Value>(method: string, message: string): z.ZodType<Value> {
  return z.custom<Value>((value) => typeof (value as Record<string, unknown> | null)?.[method] === "function", message);
}

function callable<Value>(): z.ZodType<Value> {
  return z.custom<Value>((value) => typeof value === "function", "must be a function");
}

const DATABASE_HINT = "must be a PostgreSQL URL such as postgres://user@host/shop, or a pg Pool (is DATABASE_URL set?)";

const noticeSecret = z
  .string()
  .regex(
    /^(whsec_)?[A-Za-z0-9+/]{16,}={0,2}$/,
    "must be whsec_ and then base64: make one with `openssl rand -base64 32`",
  );

export const optionsSchema = z.strictObject({
  database: z.union(
    [z.string().regex(/^(postgres(ql)?|socket):/, DATABASE_HINT), withMethod<pg.Pool>("connect", DATABASE_HINT)],
    {
      error: DATABASE_HINT,
    },
  ),
  publicUrl: baseUrl.refine((url) => !/[?#]/.test(url), "must have no query or fragment"),
  accounts: z.record(
    z.string().regex(/^[A-Za-z0-9][\w-]{0,39}$/),
    withMethod<Adapter>("lookUp", "must be made by a provider's function, imported from its own entry point"),
    {
      error: ({ code }) =>
        code === "invalid_key" ? "an account's name is up to 40 letters, digits, - and _" : undefined,
    },
  ),
  banks: banksSchema.default({}),
  books: booksSchema.prefault({}),
  invoices: orOff(invoicesSchema).optional(),
  on: z
    .partialRecord(
      z.enum(NOTICE_TYPES),
      z.union([z.literal(false), callable<unknown>()], { error: "must be a function, or false" }).optional(),
    )
    .optional() as z.ZodType<NoticeHandlers | undefined>,
  notify: orOff(
    z.strictObject({
      url: httpUrl,
      secret: rotatingSecret(noticeSecret),
      types: z
        .array(z.enum(NOTICE_TYPES))
        .min(1)
        .default([...NOTICE_TYPES]),
    }),
  ).optional(),
  confirm: z
    .union([z.enum(["automatic", "manual"]), callable<ConfirmCheck>()], {
      error: 'must be "automatic", "manual" or a function',
    })
    .optional(),
  apiKeys: apiKeysSchema.default([]),
  console: consoleSchema.prefault({}),
  shop: shopSchema.default({}),
  email: orOff(emailSchema).optional(),
  alerts: orOff(alertsSchema).optional(),
  checkoutMinutes: z
    .int()
    .min(1)
    .max(23 * 60)
    .default(60),
  refundDuplicatesAfterHours: z
    .union(
      [
        z
          .number()
          .min(0)
          .max(24 * 30),
        z.literal(false),
      ],
      { error: "must be from 0 to 720 hours, or false" },
    )
    .optional(),
  reconcileDaily: z.boolean().default(true),
  payloadDays: z.int().min(1).max(3650).optional(),
  migrate: z.boolean().default(true),
  logger: withMethod<Logger>("warn", "must be a logger such as pino's").optional(),
  clock: withMethod<Clock>("now", "must have now() and sleep()").optional(),
  databaseClock: withMethod<Pick<Clock, "now">>("now", "must have now()").optional(),
  random: callable<Random>().optional(),
  network: callable<Network>().optional(),
});

export type Settings = z.output<typeof optionsSchema>;
