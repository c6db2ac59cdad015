import { PaidonceError } from "../../../platform/errors.ts";
import type { StoreSimulator } from "../../../providers/simulator-kit/store.ts";
import { createStoreSimulator } from "../../testing/simulators.ts";
import type { StoreDrill, StoreRun, User } from "./run.ts";

/** A second simulator, with other credentials, sells to our user. What it signs is right in all but that. */
async function impostorSale(run: StoreRun, user: User): Promise<{ impostor: StoreSimulator; proof: string }> {
  const impostor = await createStoreSimulator(run.provider, { clock: run.sandbox.clock });
  impostor.webhookUrl = run.simulator.webhookUrl;
  return { impostor, proof: impostor.proof(impostor.buy({ customerId: user.token })) };
}

async function expectNothingGained(run: StoreRun, user: User): Promise<void> {
  await run.wait();
  await run.expectAccess(user, []);
  await run.expectPayments(user, 0);
  await run.expectNotices(user, []);
}

export const forgedWebhook: StoreDrill = {
  name: "forged-webhook",
  title: "A forged notification",
  lesson: "A notification under someone else's credentials is refused, and never stored.",
  async play(run) {
    const user = await run.newUser();
    const { impostor } = await impostorSale(run, user);
    const { statuses, logged } = await run.sendForged(impostor.webhooks.raised.map(({ request }) => request()));
    run.say("An impostor sends word of a purchase, under credentials of their own.");
    run.expect("It is refused with 400", statuses, [400]);
    run.expect("It doesn't reach the log", logged, 0);
    await expectNothingGained(run, user);
  },
};

/** A store that is asked by customer has no proof to refuse, and answers that they own nothing. */
function refusalOrAnswer(checking: Promise<unknown>): Promise<unknown> {
  return checking.catch((error: unknown) => {
    if (error instanceof PaidonceError) return error.code;
    throw error;
  });
}

export const falseClaim: StoreDrill = {
  name: "false-claim",
  title: "An app claims what it didn't buy",
  lesson: "An app's word grants nothing, and one purchase serves one customer.",
  async play(run) {
    const { simulator: store, adapter } = run;
    const [buyer, cheat] = [await run.newUser(), await run.newUser()];
    const expectAnswer = (claim: string, found: unknown, refused: boolean): void =>
      adapter.purchases?.relays ? run.expect(claim, found, { data: [] }) : run.expect(claim, refused || found);

    const madeUp = await refusalOrAnswer(run.handIn(cheat, (await impostorSale(run, cheat)).proof));
    run.say("An app hands in a purchase that the store never made.");
    expectAnswer("It gets nothing", madeUp, madeUp === "invalid_request" || madeUp === "not_found");
    const copied = await refusalOrAnswer(run.handIn(cheat, store.proof(run.buy(buyer))));
    run.say("The first app hands that true purchase in as its own, before the store has told us of it.");
    expectAnswer("It gets nothing for that either", copied, copied === "purchase_taken");
    await expectNothingGained(run, cheat);
    await run.expectSubscribed(buyer);
  },
};
