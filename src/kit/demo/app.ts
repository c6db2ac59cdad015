import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { csrf } from "hono/csrf";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import type { Membership } from "../../core/shapes/memberships.ts";
import type { Order } from "../../core/shapes/orders.ts";
import { messageOf, notFound, PaidonceError, validate } from "../../platform/errors.ts";
import { MINUTE } from "../../platform/time.ts";
import { PROVIDER_NAMES } from "../../providers/list.ts";
import type { Drill } from "../drills/drill.ts";
import { ACTIONS } from "./actions.ts";
import { CLUB_ACTIONS, membershipOf } from "./club.ts";
import { problemPage } from "./pages/frame.ts";
import { homePage } from "./pages/home.ts";
import { inboxPage } from "./pages/inbox.ts";
import { orderPage } from "./pages/order.ts";
import { SKIP_MINUTES } from "./pages/parts.ts";
import { storyPage } from "./pages/story.ts";
import { overviewOf, recordOf } from "./records.ts";
import { PRODUCT_NAMES, type Shop } from "./shop.ts";
import { STORIES } from "./stories/list.ts";
import type { StoryRunner } from "./story-runner.ts";
import { SWITCH_NAMES } from "./switches.ts";

const basket = z.object({
  key: z.string().regex(/^[0-9a-f]{12}$/),
  product: z.enum(PRODUCT_NAMES),
  provider: z.enum([...PROVIDER_NAMES, "any"]).transform((name) => (name === "any" ? undefined : name)),
});

/** The page that the button was on, which is one of ours. */
const back = z.object({
  back: z
    .string()
    .regex(/^\/(orders\/[\w-]+)?$/)
    .default("/"),
});

const flip = back.extend({ name: z.enum(SWITCH_NAMES), to: z.enum(["on", "off"]) });

const FORM_BYTES_MAX = 4096;

/** The demo's own pages, with paidonce mounted under /payments as any app would mount it. */
export function demoApp(shop: Shop, storyRunner: StoryRunner): Hono {
  const { sandbox } = shop;
  const form = async <Schema extends z.ZodType>(c: Context, schema: Schema): Promise<z.output<Schema>> =>
    validate(schema, Object.fromEntries(new URLSearchParams(await c.req.text())));
  const orderAt = async (key: string): Promise<Order> => {
    const [order] = (await sandbox.payments.orders.list({ key })).data;
    if (!order) throw notFound("order", key);
    return order;
  };

  const app = new Hono();
  app.all("/payments/*", (c) => sandbox.payments.fetch(c.req.raw, c.env));
  app.use(csrf(), bodyLimit({ maxSize: FORM_BYTES_MAX }), async (c, next) => {
    c.header("cache-control", "no-store");
    await next();
  });

  app.get("/", async (c) =>
    c.html(homePage(shop, await overviewOf(sandbox), await membershipOf(sandbox), storyRunner.latest)),
  );
  app.get("/inbox", (c) => c.html(inboxPage(shop.inbox)));
  app.post("/buy", async (c) => c.redirect(await shop.buy(await form(c, basket)), 303));
  app.post("/club/:action", async (c) => {
    const name = c.req.param("action");
    const action = Object.hasOwn(CLUB_ACTIONS, name) && CLUB_ACTIONS[name];
    if (!action) throw notFound("action", name);
    const membership = await membershipOf(sandbox);
    const home = new URL("/", c.req.url).href;
    const next = action.fits(membership)
      ? await action.act(sandbox, membership as Membership, home)
      : membership?.payUrl;
    return c.redirect(next ?? "/", 303);
  });
  app.post("/switches", async (c) => {
    const { name, to, back: page } = await form(c, flip);
    shop.flip(name, to === "on");
    return c.redirect(page, 303);
  });
  app.post("/skip", async (c) => {
    const { back: page } = await form(c, back);
    sandbox.clock.advance(SKIP_MINUTES * MINUTE);
    return c.redirect(page, 303);
  });

  app.get("/orders/:key", async (c) => {
    const { id } = await orderAt(c.req.param("key"));
    return c.html(orderPage(shop, await recordOf(sandbox, id)));
  });
  app.post("/orders/:key/:action", async (c) => {
    const { key, action } = c.req.param();
    const order = await orderAt(key);
    if (!Object.hasOwn(ACTIONS, action)) throw notFound("action", action);
    await ACTIONS[action]?.on(order, sandbox)?.();
    return c.redirect(`/orders/${order.key}`, 303);
  });

  app.get("/stories/:name", (c) => {
    const story = storyNamed(c.req.param("name"));
    return c.html(storyPage(story, storyRunner.latest.get(story.name)));
  });
  app.post("/stories/:name", async (c) => {
    const story = storyNamed(c.req.param("name"));
    await storyRunner.play(story);
    return c.redirect(`/stories/${story.name}`, 303);
  });

  app.notFound((c) => c.html(problemPage("Nothing is at this address."), 404));
  app.onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    const status = error instanceof PaidonceError ? error.status : 500;
    return c.html(problemPage(messageOf(error)), status as 500);
  });
  return app;
}

function storyNamed(name: string): Drill {
  const story = STORIES.find((each) => each.name === name);
  if (!story) throw notFound("story", name);
  return story;
}
