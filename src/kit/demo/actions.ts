import type { Order } from "../../core/shapes/orders.ts";
import type { ProviderName } from "../../providers/list.ts";
import type { Webhook } from "../../providers/simulator-kit/simulator.ts";
import type { Sandbox } from "../testing/sandbox.ts";
import { importStatement } from "./bank.ts";

/** A button on an order's page. `on` gives what it would do, or nothing where it makes no sense. */
interface Action {
  label: string;
  on(order: Order, sandbox: Sandbox): (() => unknown) | undefined;
}

function webhooksOf({ attempts }: Order, { simulators }: Sandbox): Webhook[] {
  return attempts.flatMap(({ id, account }) =>
    simulators[account as ProviderName].webhooks.raised.filter(({ attemptId }) => attemptId === id),
  );
}

export const ACTIONS: Record<string, Action> = {
  resend: {
    label: "Send its webhooks again",
    on(order, sandbox) {
      const webhooks = webhooksOf(order, sandbox);
      return webhooks.length > 0
        ? () => Promise.all(webhooks.map(({ request }) => sandbox.send(request())))
        : undefined;
    },
  },
  clear: {
    label: "Let the slow money arrive",
    on({ attempts, reservedMinor }, { simulators }) {
      const slow = attempts.find(({ status }) => status === "processing" && reservedMinor === 0);
      return slow && (() => simulators[slow.account as ProviderName].clear(slow.id, "succeeded"));
    },
  },
  transfer: {
    label: "Pay it by bank transfer",
    on({ status, currency, transferReference: text, dueMinor, paidMinor }, sandbox) {
      if (status !== "pending") return undefined;
      return () => importStatement(sandbox, currency, [{ text, amountMinor: dueMinor - paidMinor }]);
    },
  },
  payout: {
    label: "Pay it out to the bank",
    on({ payments: [payment] }, sandbox) {
      const account = payment?.account as ProviderName;
      const simulator = sandbox.accounts[account]?.payouts && sandbox.simulators[account];
      if (!simulator?.balance().some(({ amountMinor }) => amountMinor > 0)) return undefined;
      return async () => {
        const reference = simulator.payOut();
        await sandbox.payments.reconcile({ account });
        const credits = simulator.payouts().flatMap(({ id, credits }) => (id === reference ? credits : []));
        const lines = credits.map(({ bankReference: text, amountMinor }) => ({ text, amountMinor }));
        if (lines.length > 0) await importStatement(sandbox, simulator.currency, lines);
      };
    },
  },
  refund: {
    label: "Refund it",
    on(order, { accounts, payments }) {
      const payment = order.payments.find(
        ({ account, refundableMinor }) => refundableMinor > 0 && accounts[account ?? ""]?.refunds,
      );
      return payment && (() => payments.refunds.create({ key: payment.id, paymentId: payment.id }));
    },
  },
};
