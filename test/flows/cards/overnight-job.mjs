// A shop's overnight job. It keeps no notes: after a crash it starts again from its first order.
import pLimit from "p-limit";

const { dist, database, publicUrl, settings, aheadMs, size, currency, customer, cardId } = JSON.parse(process.env.JOB);
const { createPayments } = await import(`${dist}/index.js`);
const { PROVIDERS } = await import(`${dist}/providers/list.js`);
const { testClock } = await import(`${dist}/kit/testing/clock.js`);

const { provider, ...account } = settings;
const adapter = await PROVIDERS[provider].adapter();
const payments = createPayments({
  database,
  publicUrl,
  accounts: { [provider]: adapter({ ...account, requestsPerSecond: 100_000 }) },
  clock: testClock({ start: Date.now() + aheadMs }),
  reconcileDaily: false,
});
await payments.start();
async function charge(number) {
  const order = await payments.orders.create({
    key: `night ${number}`,
    amountMinor: 1000 + number,
    currency,
    customer,
  });
  await payments.attempts.create(order.id, { cardId, key: "overnight" });
}
const limit = pLimit(8);
await Promise.all(Array.from({ length: size }, (_, number) => limit(charge, number)));
await payments.stop();
