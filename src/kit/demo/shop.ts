import type { Mail } from "../../core/settings/mail.ts";
import { PROVIDER_NAMES, type ProviderName } from "../../providers/list.ts";
import { openDrillSandbox } from "../drills/sandbox.ts";
import type { Sandbox } from "../testing/sandbox.ts";
import { BANKS } from "./bank.ts";
import { applySwitches, type SwitchName } from "./switches.ts";

const SHOP_NAME = "Corner Shop";

export const VISITOR = { id: "visitor", email: "visitor@example.com" };

/** A price is the same number of minor units in every currency. */
export const PRODUCTS = {
  lamp: { name: "Desk lamp", amountMinor: 12_000 },
  kettle: { name: "Kettle", amountMinor: 8500 },
  chair: { name: "Oak chair", amountMinor: 24_000 },
};

export type ProductName = keyof typeof PRODUCTS;

export const PRODUCT_NAMES = Object.keys(PRODUCTS) as [ProductName, ...ProductName[]];

/** The shop that a visitor buys from. Its workers run by themselves, as in production. */
export interface Shop {
  sandbox: Sandbox;
  /** Newest first. */
  inbox: readonly Mail[];
  switches: ReadonlySet<SwitchName>;
  flip(name: SwitchName, on: boolean): void;
  /** Gives the address to send the buyer to. The same `key` gives the same order. With no provider, they choose on its page. */
  buy(basket: { key: string; product: ProductName; provider?: ProviderName | undefined }): Promise<string>;
}

const INBOX_SIZE_MAX = 50;

export async function openShop(database: string, url: string): Promise<Shop> {
  const inbox: Mail[] = [];
  const sandbox: Sandbox = await openDrillSandbox({
    providers: PROVIDER_NAMES,
    database,
    live: true,
    banks: BANKS,
    invoices: { seller: { name: SHOP_NAME, address: "1 Mill Lane" } },
    publicUrl: `${url}/payments`,
    shop: { name: SHOP_NAME, supportEmail: "help@shop.example" },
    email: {
      from: "orders@shop.example",
      send(mail) {
        inbox.unshift(mail);
        inbox.splice(INBOX_SIZE_MAX);
      },
    },
    alerts: { email: ["operator@shop.example"] },
    // The demo is served on loopback alone, so whoever reaches it is its operator.
    console: { identify: () => ({ name: "Demo operator", role: "act" }) },
    on: {
      // This shop invoices as it ships.
      "order.confirmed": ({ order }) =>
        order.reservedMinor > 0 && sandbox.payments.orders.capture(order.id, { key: "invoice" }),
    },
  });
  const switches = new Set<SwitchName>();
  return {
    sandbox,
    inbox,
    switches,
    flip(name, on) {
      if (on) switches.add(name);
      else switches.delete(name);
      for (const simulator of Object.values(sandbox.simulators)) applySwitches(simulator, switches);
    },
    async buy({ key, product, provider }) {
      const { name, amountMinor } = PRODUCTS[product];
      const basketKey = `${key}-${product}-${provider ?? "any"}`;
      const order = await sandbox.order({
        key: basketKey,
        amountMinor,
        currency: provider ? sandbox.simulators[provider].currency : "USD",
        description: name,
        lines: [{ name, unitAmountMinor: amountMinor, taxPercent: "20" }],
        ...(!provider && { customer: VISITOR }),
        returnUrl: `${url}/orders/${basketKey}`,
      });
      if (!provider || order.status !== "pending" || order.attempts.length > 0) return order.payUrl;
      return (await sandbox.payments.attempts.create(order.id, { account: provider })).url;
    },
  };
}
