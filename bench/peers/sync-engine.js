// Supabase's Stripe Sync Engine behind Fastify. It mirrors the event's object and settles nothing.
import { createRequire } from "node:module";
import Fastify from "fastify";
import pg from "pg";
import Stripe from "stripe";

// Its ES module build can't find its own migrations.
const { StripeSync, runMigrations } = createRequire(import.meta.url)("@supabase/stripe-sync-engine");
const { DATABASE_URL, PROVIDER_URL, SECRET_KEY, WEBHOOK_SECRET } = process.env;

// Its migrations give a function to this role.
const client = await new pg.Client(DATABASE_URL).connect();
await client.query("create role postgres").catch(({ code }) => code === "42710" || Promise.reject(code));
await client.end();
await runMigrations({ databaseUrl: DATABASE_URL, schema: "stripe" });
const sync = new StripeSync({
  poolConfig: { connectionString: DATABASE_URL, max: 20 },
  stripeSecretKey: SECRET_KEY,
  stripeWebhookSecret: WEBHOOK_SECRET,
  backfillRelatedEntities: false,
});
const { hostname: host, port } = new URL(PROVIDER_URL);
sync.stripe = new Stripe(SECRET_KEY, { host, port, protocol: "http" });

const app = Fastify();
app.addContentTypeParser("application/json", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
app.post("/webhooks/stripe", async (request, reply) => {
  await sync.processWebhook(request.body, request.headers["stripe-signature"]);
  reply.send();
});
console.log(`listening on ${await app.listen({ port: 0, host: "127.0.0.1" })}`);
