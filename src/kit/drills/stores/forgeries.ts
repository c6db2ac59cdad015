import { PaidonceError } from "../../../platform/errors.ts";
import type { StoreSimulator } from "../../../providers/simulator-kit/store.ts";
import { createStoreSimulator } from "../../testing/simulators.ts";
import type { StoreDrill, StoreScene, User } from "./scene.ts";

/** A second simulator, with other credentials, sells to our user. What it signs is right in all but that. */
async function impostorSale(app: StoreScene, user: User): Promise<{ impostor: StoreSimulator; proof: string }> {
  const impostor = await createStoreSimulator(app.name, { clock: app.stage.clock });
  impostor.webhookUrl = app.store.webhookUrl;
  return { impostor, proof: impostor.proof(impostor.buy({ customerId: user.token })) };
}

async function expectNothingGained(app: StoreScene, user: User): Promise<void> {
  await app.scene.wait();
  await app.expectAccess(user, []);
  await app.expectPayments(user, 0);
  await app.expectNotices(user, []);
}

export const forgedWebhook: StoreDrill = {
  name: "forged-webhook",
  title: "A forged notification",
  lesson: "A notification under someone else's credentials is refused, and never stored.",
  async play(app) {
    const { scene, stage } = app;
    const user = await app.newUser();
    const { impostor } = await impostorSale(app, user);
    const before = await app.countEvents();
    const answers = await Promise.all(impostor.webhooks.raised.map(({ request }) => stage.send(request())));
    scene.say("An impostor sends word of a purchase, under credentials of their own.");
    scene.expect("It is refused with 400", [...new Set(answers.map(({ status }) => status))], [400]);
    scene.expect("It doesn't reach the log", await app.countEvents(), before);
    await expectNothingGained(app, user);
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
  async play(app) {
    const { scene, store, adapter } = app;
    const [buyer, cheat] = [await app.newUser(), await app.newUser()];
    const expectAnswer = (claim: string, found: unknown, refused: boolean): void =>
      adapter.purchases?.relays ? scene.expect(claim, found, { data: [] }) : scene.expect(claim, refused || found);

    const madeUp = await refusalOrAnswer(app.handIn(cheat, (await impostorSale(app, cheat)).proof));
    scene.say("An app hands in a purchase that the store never made.");
    expectAnswer("It gets nothing", madeUp, madeUp === "invalid_request" || madeUp === "not_found");
    const copied = await refusalOrAnswer(app.handIn(cheat, store.proof(app.buy(buyer))));
    scene.say("The first app hands that true purchase in as its own, before the store has told us of it.");
    expectAnswer("It gets nothing for that either", copied, copied === "purchase_taken");
    await expectNothingGained(app, cheat);
    await app.expectSubscribed(buyer);
  },
};
