import pLimit from "p-limit";
import { z } from "zod";
import { messageOf, PaidonceError, validate } from "../../platform/errors.ts";
import { DAY } from "../../platform/time.ts";
import { currencyCode, httpUrl } from "../../providers/adapter-kit/settings.ts";
import type { PayOptions, Simulator } from "../../providers/simulator-kit/simulator.ts";
import { STORE_PRODUCTS, type StoreProduct, type StoreSimulator } from "../../providers/simulator-kit/store.ts";
import { noFaults } from "../../providers/simulator-kit/world.ts";
import { choose, reachPayPage } from "./buyer.ts";

/** What one simulator can be asked, by method and name, such as `POST refund`. */
export type Actions = Record<string, (body: unknown) => Promise<object>>;

const id = z.string().min(1);
const amountMinor = z.int().positive();
const duration = z.int().min(0).max(DAY);
const ending = z.enum(["succeeded", "failed"]);

function action<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (given: z.output<z.ZodObject<Shape>>) => unknown,
): Actions[string] {
  return async (body) => (await run(validate(z.strictObject(shape), body))) ?? {};
}

function done<Value>(value: Value | null | false, otherwise: string): Value {
  if (value === null || value === false) throw new Error(otherwise);
  return value;
}

const faultFields = {
  api: z.enum(["unreachable", "error", "throttled", "lost_reply", "error_after", "unauthorized"]).optional(),
  apiKind: z.enum(["read", "write", "money"]).optional(),
  apiTimes: z.int().positive().optional(),
  webhookCopies: z.int().min(0).max(100).default(1),
  webhookDelayMs: duration.default(0),
  reorder: z.boolean().optional(),
  lagMs: duration.optional(),
  feeDelayMs: duration.optional(),
  requestsPerSecond: z.int().positive().optional(),
  slowRefunds: z.boolean().optional(),
};

function sharedActions(simulator: Simulator | StoreSimulator): Actions {
  return {
    "GET calls": action({}, () => ({ calls: simulator.calls })),
    "GET webhooks": action({}, () => ({
      url: simulator.webhookUrl ?? null,
      webhooks: simulator.webhooks.raised.map(({ type, attemptId }) => ({ type, attemptId })),
    })),
    "POST webhooks": action({ url: httpUrl }, ({ url }) => {
      simulator.webhookUrl = url;
    }),
    "POST faults": action(faultFields, (given) => {
      const { api, apiKind, apiTimes = Infinity, webhookCopies, webhookDelayMs, ...switches } = given;
      let left = apiTimes;
      Object.assign(simulator.faults, noFaults(), switches);
      simulator.faults.api = ({ kind }) => ((apiKind ?? kind) === kind && left-- > 0 ? api : undefined);
      simulator.faults.webhook = () => ({ copies: webhookCopies, delayMs: webhookDelayMs });
    }),
  };
}

const checkoutFields = { attemptId: id.optional(), url: httpUrl.optional() };

interface Try extends PayOptions {
  attemptId?: string;
  url?: string;
}

async function tryToPay(simulator: Simulator, { attemptId, url, ...options }: Try): Promise<object> {
  if (attemptId !== undefined && url === undefined) {
    const why = `No checkout of the attempt ${attemptId} can be paid. If it starts with a form, give its url instead.`;
    return { paymentReference: done(simulator.pay(attemptId, options), why).paymentReference };
  }
  if (url === undefined || attemptId !== undefined || options.amountMinor || options.currency) {
    const message = "Give attemptId or url, and not both. Only attemptId can go with another sum or currency.";
    throw new PaidonceError("invalid_request", message);
  }
  const page = await reachPayPage(url, simulator.provider).catch((error) => {
    throw new Error(`That url can't be paid. ${messageOf(error)}`);
  });
  if (new URL(page.url).origin !== simulator.url) throw new Error(`That url does not lead to ${simulator.provider}.`);
  const before = new Set(simulator.books().map(({ reference }) => reference));
  await choose(page, options.outcome ?? "succeeded");
  const added = simulator.books().filter(({ reference }) => !before.has(reference));
  return { paymentReference: added[0]?.reference ?? null };
}

export function providerActions(simulator: Simulator): Actions {
  const sum = { amountMinor: amountMinor.optional(), currency: currencyCode.optional() };
  // One at a time, so that each buyer is told of their own payment.
  const inTurn = pLimit(1);
  const pay = (given: Try): Promise<object> => inTurn(tryToPay, simulator, given);
  const requirePayment = (reference: string): void => {
    if (!simulator.books().some((each) => each.reference === reference))
      throw new PaidonceError("not_found", `There is no payment ${reference}.`);
  };
  return {
    ...sharedActions(simulator),
    "GET payments": action({}, () => ({ payments: simulator.books() })),
    "POST pay": action(
      { ...checkoutFields, ...sum, outcome: z.enum(["succeeded", "declined", "slow"]).optional() },
      pay,
    ),
    "POST decline": action(checkoutFields, (given) => pay({ ...given, outcome: "declined" })),
    "POST clear": action({ attemptId: id, outcome: ending }, (given) =>
      simulator.clear(given.attemptId, given.outcome),
    ),
    "POST pay-elsewhere": action({ amountMinor, currency: currencyCode.default(simulator.currency) }, (money) => ({
      paymentReference: simulator.payElsewhere(money),
    })),
    "POST refund": action({ paymentReference: id, amountMinor: sum.amountMinor }, (given) => {
      requirePayment(given.paymentReference);
      const reference = simulator.refund(given.paymentReference, given.amountMinor);
      return { refundReference: done(reference, "The provider would refuse this refund.") };
    }),
    "POST settle-refund": action({ refundReference: id, status: ending }, ({ refundReference, status }) =>
      simulator.settleRefund(refundReference, status),
    ),
    "POST dispute": action({ paymentReference: id, amountMinor: sum.amountMinor }, (given) => {
      requirePayment(given.paymentReference);
      const reference = simulator.dispute(given.paymentReference, given.amountMinor);
      return { disputeReference: done(reference, "This payment can't be disputed.") };
    }),
    "POST settle-dispute": action({ disputeReference: id, status: z.enum(["won", "lost"]) }, (given) =>
      simulator.settleDispute(given.disputeReference, given.status),
    ),
    "POST capture": action({ attemptId: id, amountMinor }, (given) => ({
      paymentReference: done(simulator.capture(given.attemptId, given.amountMinor), "That much is not reserved."),
    })),
    "POST release": action({ attemptId: id }, ({ attemptId }) => {
      done(simulator.release(attemptId), "Nothing is reserved.");
    }),
    "POST cards": action(
      { outcome: z.enum(["succeeded", "declined", "declined_for_good", "needs_buyer"]) },
      (given) => {
        simulator.cardOutcome = given.outcome;
      },
    ),
  };
}

export function storeActions(store: StoreSimulator): Actions {
  const handed = (reference: string): object => ({ reference, proof: store.proof(reference) });
  const onPurchase = (act: (reference: string) => unknown): Actions[string] =>
    action({ reference: id }, ({ reference }) => act(reference));
  const onTransaction = (act: (reference: string, transactionId?: string) => void): Actions[string] =>
    action({ reference: id, transactionId: id.optional() }, (given) => act(given.reference, given.transactionId));
  const product = z.enum(Object.keys(STORE_PRODUCTS) as StoreProduct[]).optional();
  const purchase = {
    customerId: id.nullable(),
    product,
    quantity: z.int().positive().optional(),
    trial: z.boolean().optional(),
  };
  return {
    ...sharedActions(store),
    "GET purchases": action({}, () => ({ purchases: store.purchases() })),
    "POST buy": action(purchase, (given) => handed(store.buy(given))),
    "POST upgrade": onPurchase((reference) => handed(store.upgrade(reference))),
    "POST cancel": onPurchase(store.cancel),
    "POST expire": onPurchase(store.expire),
    "POST revoke": onPurchase(store.revoke),
    "POST fail-billing": onPurchase(store.failBilling),
    "POST recover": onPurchase(store.recover),
    "POST refund": onTransaction(store.refund),
    "POST reverse-refund": onTransaction(store.reverseRefund),
    "POST transfer": action({ reference: id, customerId: id }, (given) =>
      store.transfer(given.reference, given.customerId),
    ),
  };
}
