import type { StoreProduct, StorePurchase } from "../../src/providers/simulator-kit/store.ts";
import { storesHold } from "../judge/stores.ts";
import type { Seller } from "../stage/sellers.ts";
import type { Flow } from "./flow.ts";
import type { Story } from "./story.ts";

/** One purchase, as one account knows it. */
interface Holding extends Seller {
  reference: string;
  /** It has gone to another customer than its buyer. */
  moved?: boolean;
}

const PRODUCTS: StoreProduct[] = ["monthly", "monthly", "monthly", "lifetime", "coins"];
const SUBSCRIPTION_ACTS = ["failBilling", "failBilling", "recover", "cancel", "expire", "upgrade", "transfer"] as const;
const STORE_ACTS = ["refund", "refund", "reverseRefund", "revoke", "transfer"] as const;

/** Someone buys from a store or a provider's billing, and over some months it renews, fails, moves or is refunded. */
export const stores: Flow = {
  name: "stores",
  weight: 6,
  needsStores: true,
  async play(story) {
    const { dice, world } = story;
    const seller = dice.pick(world.sellers);
    const product = seller.store ? dice.pick(PRODUCTS) : "monthly";
    const options = {
      customerId: newCustomer(story),
      product,
      quantity: product === "coins" ? dice.between(1, 7) : 1,
      trial: product === "monthly" && dice.chance(0.2),
    };
    // Only Google Play sells these, and the relay's simulator can't copy them.
    const special = seller.name === "google-play" && product !== "monthly" && dice.chance(0.5);
    const extras: { alongWith?: StoreProduct[]; rental?: boolean } =
      product === "coins" ? { alongWith: ["lifetime"] } : { rental: true };
    const first = { ...seller, reference: seller.actions.buy({ ...options, ...(special && extras) }) };
    const holdings = [first];
    const sameAs = purchaseOf(first);
    // The relay's simulator would not copy a refund for want of acknowledgement.
    const relay = seller.store && !seller.relays && sameAs.acknowledged && world.sellers.find(({ relays }) => relays);
    if (relay && !special && dice.chance(0.4))
      holdings.push({ ...relay, reference: relay.actions.buy({ ...options, sameAs }) });
    world.history.count(`purchase at ${seller.name}${holdings.length > 1 ? ", also relayed" : ""}`);
    world.history.note(
      story.name,
      `buys ${product} at ${holdings.map(({ name }) => name).join(" and ")}: ${sameAs.reference}`,
    );

    await story.wait(0, 2);
    for (const holding of holdings) {
      world.redoAfterRestore.push(() => handIn(story, holding));
      await handIn(story, holding);
    }
    const acts = [...(product === "monthly" ? SUBSCRIPTION_ACTS : []), ...(seller.store ? STORE_ACTS : [])];
    for (let left = dice.between(0, 4); left > 0; left--) {
      await story.wait(1, 12);
      await act(story, holdings, dice.pick(acts));
    }
  },
  judge: storesHold,
};

function newCustomer({ world, name }: Story): string {
  const customerId = `00000000-0000-4000-8000-${world.random(12)}`;
  world.journal.storeCustomers.set(customerId, name);
  return customerId;
}

function purchaseOf({ actions, reference }: Holding): StorePurchase {
  return actions.purchases().find((purchase) => purchase.reference === reference) as StorePurchase;
}

/** The app tells the shop at every launch until it gets an answer. For some stores nothing else finds a purchase. */
async function handIn(story: Story, holding: Holding): Promise<void> {
  const { name: account, store, reference } = holding;
  if (!store) return;
  // Worked out at each try, as the purchase may move to another customer meanwhile.
  const input = () => ({ account, customerId: purchaseOf(holding).customerId ?? "", proof: store.proof(reference) });
  const refused = (error: Error & { status?: number; code?: string }): Error | undefined => {
    if ((error.status ?? 500) >= 500) throw error;
    if (error.status === 404) return undefined;
    // A move may not show yet at the store, or at the relay, whose word on the customer wins.
    if (error.code === "purchase_taken" && holding.moved) return undefined;
    story.world.history.surprise(story.name, `The buyer's own purchase was refused: ${error.message}`);
    return error;
  };
  const what = `the app hands in its purchase at ${account}`;
  while (
    !(await story.call({ key: story.name }, what, ({ purchases }) =>
      purchases.check(input()).then(({ data }) => data[0], refused),
    ))
  )
    await story.wait(1);
}

async function act(
  story: Story,
  holdings: Holding[],
  name: (typeof SUBSCRIPTION_ACTS | typeof STORE_ACTS)[number],
): Promise<void> {
  const [first] = holdings as [Holding];
  const { transactions, state, reference } = purchaseOf(first);
  const { id: transactionId } = story.dice.pick(transactions.slice(-2));
  const receiver = name === "transfer" && state === "active" ? newCustomer(story) : null;
  story.world.history.note(story.name, `${name} (${state}, ${receiver ?? transactionId})`);
  for (const holding of holdings) {
    const { actions, store } = holding;
    holding.moved ||= receiver !== null;
    if (name === "refund" || name === "reverseRefund") store?.[name](holding.reference, transactionId);
    else if (name === "revoke") store?.revoke(holding.reference);
    else if (name === "upgrade") holding.reference = actions.upgrade(holding.reference);
    else if (name !== "transfer") actions[name](holding.reference);
    else if (receiver) actions.transfer(holding.reference, receiver);
  }
  if (first.reference !== reference) await handIn(story, first);
}
