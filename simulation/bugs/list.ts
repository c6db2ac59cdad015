import { BILLING_BUGS } from "./billing.ts";
import { DEPLOY_BUGS } from "./deploys.ts";
import { PEOPLE_BUGS } from "./people.ts";

/** Replaces the one place in `file` that reads `find`, however its lines are broken. */
type Patch = [file: string, find: string, replacement: string];

export interface Bug {
  name: string;
  patches: Patch[];
  /** The judge must name one of these. A crash or a refusal by the database is not a catch. */
  caughtAs: string[];
  /** The flows that meet it. */
  flows: string;
  /** The troubles that it needs. The default is none. */
  troubles?: string;
  /** Where the search begins. Seeds that are eight apart have the same first provider. */
  seed: number;
}

const SCHEMA = "migrations/003_books.sql";

/** Takes away guards of the database's, so that it is the judge that is tested. */
function dropping(...statements: string[]): Patch {
  const last = "execute function paidonce.check_refund_request();";
  return [SCHEMA, last, `${last} ${statements.join("; ")};`];
}

export const BUGS: Bug[] = [
  ...PEOPLE_BUGS,
  ...DEPLOY_BUGS,
  ...BILLING_BUGS,
  {
    name: "no dedupe: each messenger records the payment again",
    patches: [
      [
        "src/core/rules/payments.ts",
        "account.id, seen.reference);",
        "account.id, seen.reference + draft.cause.cause);",
      ],
      dropping("drop index paidonce.one_payment_a_reference"),
    ],
    caughtAs: ["recorded twice"],
    flows: "checkout",
    seed: 8,
  },
  {
    name: "no lock: two changes to one order overwrite each other",
    patches: [
      ["src/core/records/transaction.ts", "await lockRecords(this, keys);", "await lockRecords(this, []);"],
      ["src/core/records/write.ts", "{ORDERS.update(parameter, UNCHANGED)}", "{ORDERS.update(parameter)}"],
      dropping(
        "alter table paidonce.history drop constraint history_pkey",
        "alter table paidonce.notices drop constraint notices_stream_destination_sequence_key",
        "drop trigger orders_move_forward on paidonce.orders",
      ),
    ],
    caughtAs: ["sums differ", "never shipped"],
    flows: "bank-and-cash",
    seed: 8,
  },
  {
    name: "the webhook's payload is trusted, with no look-up",
    patches: [
      [
        "src/inbox/work.ts",
        "fromList(events, listed) ??",
        `(asked && message.claim?.kind === "payment" && message.claim.reference ? {
          attemptId: asked.id, checkoutId: asked.checkoutId, mode: null, state: "succeeded", payable: false,
          payments: [{ ...asked, reference: message.claim.reference, fee: null, method: null, paidAt: null }],
        } : undefined) ??`,
      ],
    ],
    caughtAs: ["shipped uncovered"],
    flows: "odd-money",
    seed: 9,
  },
  {
    name: "a browser's return counts as payment",
    patches: [
      [
        "src/flows/attempts/prompt.ts",
        "import { lookAt }",
        'import { settle } from "../../core/settlement/settle.ts"; import { lookAt }',
      ],
      [
        "src/flows/attempts/prompt.ts",
        "if (!account) return [asked.id];",
        `await settle(engine, { account, asked, stamp, lookedAt: engine.clock.now(), cause: { cause: "return" }, snapshot: {
          attemptId: asked.id, checkoutId: asked.checkoutId, mode: null, state: "succeeded", payable: false,
          payments: [{ ...asked, reference: asked.id, fee: null, method: null, paidAt: null }],
        } });`,
      ],
    ],
    caughtAs: ["money invented"],
    flows: "checkout",
    seed: 8,
  },
  {
    name: "a webhook is acknowledged before it is stored",
    patches: [["src/inbox/receive.ts", "await keep({", "((delivery) => keep(delivery).catch(() => {}))({"]],
    caughtAs: ["webhook lost"],
    flows: "checkout",
    seed: 8,
  },
  {
    name: "a blind resend: a call goes again although no key protects it",
    patches: [["src/core/rules/operations.ts", "else if (!keyProtects(draft, operation, account))", "else if (false)"]],
    caughtAs: ["refunded twice"],
    flows: "refunds",
    seed: 15,
  },
  {
    name: "each send of a refund has a new idempotency key",
    patches: [
      [
        "src/flows/operations/calls.ts",
        "refunds.send({ operationId,",
        "refunds.send({ operationId: operationId + (operation.sends || ''),",
      ],
    ],
    caughtAs: ["refunded twice"],
    flows: "refunds",
    // Rare: the look before each resend hides it, unless that look lags behind a lost reply.
    seed: 248,
  },
  {
    name: "a lost reply is taken for a refusal",
    patches: [["src/flows/operations/run.ts", '{ outcome: "unknown", problem }', '{ outcome: "rejected", problem }']],
    caughtAs: ["charged twice"],
    flows: "saved-cards",
    seed: 11,
  },
  {
    name: "notices are written outside the transaction",
    patches: [
      [
        "src/core/records/write.ts",
        "this.#add<NoticeRow>(insertNotices, ...notices);",
        'if (notices.length) setImmediate(() => this.#engine.db.query(insertNotices("$1"), [toJson(notices)]).catch(() => {}));',
      ],
    ],
    caughtAs: ["notice lost", "never shipped"],
    flows: "checkout",
    seed: 8,
  },
  {
    name: "a handler's transaction runs again on a redelivery",
    patches: [["src/flows/notices/once.ts", "and committed_at is null", ""]],
    caughtAs: ["shipped twice"],
    flows: "checkout",
    seed: 8,
  },
  {
    name: "a notice whose handler threw counts as delivered",
    patches: [["src/flows/notices/deliver.ts", "await send(notice)", "await send(notice).catch(() => {})"]],
    caughtAs: ["never shipped"],
    flows: "checkout",
    seed: 8,
  },
  {
    name: "coverage is not checked again before the ship notice leaves",
    patches: [["src/flows/notices/deliver.ts", 'type !== "order.confirmed" || (await isShippable(stream))', "true"]],
    caughtAs: ["shipped uncovered"],
    flows: "refunds",
    seed: 8,
  },
  {
    name: "any payment covers an order, however short",
    patches: [["src/core/rules/sums.ts", "return netMinor(order) >= order.dueMinor;", "return netMinor(order) > 0;"]],
    caughtAs: ["shipped uncovered"],
    flows: "odd-money",
    seed: 8,
  },
  {
    name: "a payment's currency is not compared",
    patches: [
      ["src/core/rules/sums.ts", "payment.currency === order.currency && payment.reversedAt", "payment.reversedAt"],
    ],
    caughtAs: ["shipped uncovered"],
    flows: "odd-money",
    seed: 8,
  },
  {
    name: "another shop's payment is taken for ours",
    patches: [["src/core/rules/ids.ts", "id?.startsWith(this.#prefix) === true", 'typeof id === "string"']],
    caughtAs: ["money invented"],
    flows: "odd-money",
    seed: 8,
  },
  {
    name: "a repeated request makes a second order",
    patches: [
      ["src/flows/orders/create.ts", 'ids.derive("ord", facts.key)', 'ids.derive("ord", facts.key, now)'],
      dropping("alter table paidonce.orders drop constraint orders_key_key"),
    ],
    caughtAs: ["ordered twice"],
    flows: "checkout",
    seed: 8,
  },
  {
    name: "a repeated request makes a second refund",
    patches: [
      ["src/flows/payments/refunds.ts", 'carried("refund", key)', 'carried("refund", engine.random(8))'],
      dropping("drop trigger refund_fits_its_payment on paidonce.refunds"),
    ],
    caughtAs: ["refunded twice"],
    flows: "refunds",
    seed: 8,
  },
  {
    name: "a repeated invoice is captured again",
    patches: [
      ["src/flows/orders/decisions.ts", "validate(id, orderId), key)", "validate(id, orderId), engine.random(8))"],
    ],
    caughtAs: ["captured twice"],
    flows: "reservations",
    seed: 14,
  },
  {
    name: "a lost release is not sent again once its key has expired",
    patches: [["src/core/engine/accounts.ts", "release: Infinity,", "release: reservations?.keyLifetimeMs ?? 0,"]],
    caughtAs: ["work left hanging"],
    flows: "reservations,endings",
    seed: 14,
  },
  {
    name: "a replaced checkout is left open",
    patches: [
      ["src/core/engine/accounts.ts", "const { checkouts,", "delete adapter.checkouts.close; const { checkouts,"],
    ],
    caughtAs: ["charged twice"],
    flows: "two-tabs",
    seed: 8,
  },
  {
    name: "a second charge opens no case",
    patches: [["src/core/rules/problems.ts", "else if (extraMinor > 0)", "else if (false)"]],
    caughtAs: ["no case"],
    flows: "two-tabs",
    seed: 9,
  },
  {
    name: "a refund that fails after succeeding stays in the ledger",
    patches: [
      [
        "src/core/rules/refunds.ts",
        '"succeeded" ? refund.amountMinor : 0;',
        '"succeeded" ? refund.amountMinor : refund.postedMinor;',
      ],
    ],
    caughtAs: ["ledger differs"],
    flows: "refunds",
    seed: 8,
  },
  {
    name: "the fee is posted again at each look-up",
    patches: [["src/core/rules/ledger.ts", "fee.amountMinor - (charged.feeMinor ?? 0)", "fee.amountMinor"]],
    caughtAs: ["ledger differs"],
    flows: "checkout",
    seed: 8,
  },
  {
    name: "reconciliation compares payments only",
    patches: [
      [
        "src/backoffice/reconciliation/reconcile-item.ts",
        "const feeMissing =",
        'if (claim.kind !== "payment") return "matched"; const feeMissing =',
      ],
    ],
    caughtAs: ["refunds differ", "disputes differ"],
    flows: "refunds,disputes",
    seed: 8,
  },
  {
    name: "a dead worker's lease never lapses",
    patches: [
      [
        "src/platform/database/queue.ts",
        "const [dueRows, table] =",
        'claimSql = claimSql.replace("t.leased_until <= $1", "false"); const [dueRows, table] =',
      ],
    ],
    caughtAs: ["work left hanging"],
    flows: "checkout",
    seed: 8,
  },
  {
    name: "spending never checks the balance",
    patches: [["src/core/records/balances.ts", 'moves.some(({ kind }) => kind === "payment")', "false"]],
    caughtAs: ["balance overdrawn"],
    flows: "balances",
    seed: 8,
  },
  {
    name: "an import leaves its lines out of slots that are summed",
    patches: [["src/core/totals/seal.ts", "if (progress?.sealedTo)", "if (false)"]],
    caughtAs: ["report differs"],
    flows: "switching",
    seed: 8,
  },
  {
    name: "an import dates its payments today",
    patches: [["src/core/rules/imports.ts", "backDate(draft, payment, seen);", ""]],
    caughtAs: ["misdated"],
    flows: "switching",
    seed: 8,
  },
];
