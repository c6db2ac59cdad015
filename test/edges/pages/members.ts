import type { Mail, MembershipInput } from "../../../src/index.ts";
import { testClock } from "../../../src/kit/testing/index.ts";
import { createWorld, type WorldOptions } from "../../support/world.ts";
import { wordsOf } from "./support.ts";

const PLAN = {
  customerId: "ada",
  email: "ada@example.com",
  amountMinor: 900,
  currency: "USD",
  interval: "month",
  entitlement: "basic",
  description: "Basic",
} as const;

/** A page as a member reads it, with a way to send its form as a browser would. */
export async function visit(url: string, init?: RequestInit) {
  const response = await fetch(url, { redirect: "manual", ...init });
  const page = await response.text();
  const inputs = [...page.matchAll(/<input [^>]*>/g)].map(([tag]) => tag);
  const filled = inputs
    .filter((tag) => /type="hidden"|\schecked/.test(tag))
    .map((tag) => [/name="(.*?)"/.exec(tag)[1], /value="(.*?)"/.exec(tag)[1]]);
  const action = /<form method="post" action="(.*?)"/.exec(page)?.[1];
  return {
    page,
    status: response.status,
    headers: response.headers,
    words: wordsOf(page),
    fields: Object.fromEntries(filled),
    send: (fields = {}, headers = {}) =>
      visit(action, {
        method: "POST",
        headers,
        body: new URLSearchParams({ ...Object.fromEntries(filled), ...fields }),
      }),
  };
}

/** A shop with mail, whose members sign up by link. Its clock starts on 10 January 2030. */
export async function createMemberWorld(options: Partial<WorldOptions> = {}) {
  const inbox: Mail[] = [];
  const post = { isDown: false };
  const send = (mail: Mail) => {
    if (post.isDown) throw new Error("the mail server is down");
    inbox.push(mail);
  };
  const world = await createWorld({
    providers: ["stripe"],
    reconcileDaily: false,
    shop: { name: "Fern" },
    clock: testClock({ start: Date.UTC(2030, 0, 10, 12), frozen: true }),
    ...options,
    email: { from: "club@shop.example", send, ...options.email },
  });
  const { memberships, customers } = world.payments;
  let keys = 0;
  const create = (input: Partial<MembershipInput> = {}) => memberships.create({ key: `k${++keys}`, ...PLAN, ...input });
  /** Acts at the provider's page that a form has led to. */
  async function finish({ headers }, outcome: "succeeded" | "declined" | "slow" = "succeeded") {
    const [, id] = /attempts\/([^?]+)/.exec(headers.get("location"));
    const [{ action }] = await world.sql("select action from paidonce.attempts where id = $1", [id]);
    if (action.kind === "form") await world.simulator.visit(action);
    world.simulator.pay(id, { outcome });
    await world.settle();
  }
  return {
    ...world,
    memberships,
    customers,
    inbox,
    post,
    create,
    finish,
    async signUp(input: Partial<MembershipInput> = {}, fields = {}) {
      const { id, payUrl } = await create(input);
      await finish(await (await visit(payUrl)).send(fields));
      return memberships.get(id);
    },
    /** The subjects of the mail since this was last asked. */
    mailed: () => inbox.splice(0).map(({ subject }) => subject.replace("[Test] ", "")),
    told: () =>
      world.heard.splice(0).flatMap(({ type }) => /^membership\.(?!renewed|changed)(.*)/.exec(type)?.[1] ?? []),
    goTo: (time: string) => world.pass(Date.parse(time) - world.clock.now()),
    home: async (customerId = "ada") => (await customers.link(customerId)).url,
  };
}
