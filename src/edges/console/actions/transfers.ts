import { moneyText } from "../format.ts";
import { userText } from "../parts.ts";
import { type Action, done } from "./action.ts";
import { aboutOrder } from "./money.ts";

export const writeOff: Action = async ({ library, id }) => {
  const order = await library.orders.get(id);
  const { currency, outstandingMinor: amountMinor } = order;
  const sum = moneyText(amountMinor, currency);
  return {
    ...aboutOrder(order),
    title: "Write off a shortfall",
    fields: [{ name: "reason", label: "Reason", hint: "Such as a charge that the buyer's bank took on the way." }],
    read: ({ reason = "" }) => ({
      confirm: {
        facts: [
          ["Paid", moneyText(order.paidMinor, currency)],
          ["Write off", sum],
          ["Reason", userText(reason)],
        ],
        button: `Write off ${sum}`,
        warning: "The order then counts as paid, and goes on to be confirmed and shipped.",
      },
      run: (by) => library.orders.writeOff(id, { amountMinor, reason }, by).then(() => done(`${sum} was written off.`)),
    }),
  };
};
