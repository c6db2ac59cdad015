import { parseArgs } from "node:util";
import { z } from "zod";
import { validate } from "../../src/platform/errors.ts";
import { openThrowAwayDatabase } from "../../src/platform/private-database/index.ts";
import { query } from "../contenders.ts";
import { openSite } from "./site.ts";
import { importStatement, writeStatement } from "./statement-file.ts";

const flags = validate(z.object({ payments: z.coerce.number().int().min(100_000).default(1_000_000) }), {
  ...parseArgs({ options: { payments: { type: "string" } } }).values,
});

/** A line for every ten payments. */
async function measure(serverUrl: string, payments: number): Promise<Record<string, number>> {
  const lines = Math.round(payments / 10);
  await query(serverUrl, `create database statements_${payments}`);
  console.error(`seeding ${payments} payments`);
  const site = await openSite(new URL(`/statements_${payments}`, serverUrl).href, payments);
  try {
    const statement = await writeStatement(site, lines);
    const first = await importStatement(site, statement, lines);
    const again = await importStatement(site, statement, 0);
    return {
      payments,
      lines,
      ...statement.mix,
      seconds: Number(first.seconds.toFixed(1)),
      peakMegabytes: Math.round(first.peakMegabytes),
      secondsAgain: Number(again.seconds.toFixed(1)),
    };
  } finally {
    await site.close();
  }
}

const server = await openThrowAwayDatabase();
try {
  console.table([
    await measure(server.url, Math.round(flags.payments / 10)),
    await measure(server.url, flags.payments),
  ]);
} finally {
  await server.stop();
}
