import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { parse } from "csv-parse/sync";
import { temporaryFolder } from "./cli.ts";

export const exported = async ({ reports }, query) => new Response(await reports.export(query)).text();

const output = async (program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { env: { ...process.env, LC_ALL: "C.UTF-8" } })).stdout;

/** Each has the real program check a file, and then list its postings as account, sum, currency and description. */
const READERS = {
  async hledger(file: string) {
    await output("hledger", "-f", file, "check", "--strict", "ordereddates");
    const rows = parse(await output("hledger", "-f", file, "print", "-O", "csv"), { columns: true });
    return rows.map(({ account, amount, commodity, description }) => [account, amount, commodity, description]);
  },
  async beancount(file: string) {
    await output("bean-check", "--no-cache", file);
    const query = "select account, str(number), currency, narration";
    return parse(await output("bean-query", "-f", "csv", file, query), { from: 2, trim: true });
  },
};

/** Checks an export with the program that it is for, and gives what that program reads in it. */
export async function readBack(format: keyof typeof READERS, text: string) {
  const file = join(temporaryFolder(), `books.${format === "hledger" ? "journal" : format}`);
  writeFileSync(file, text);
  const postings: string[][] = await READERS[format](file);
  const balances: Record<string, number> = {};
  for (const [account, sum, currency] of postings) {
    const name = `${account} ${currency}`;
    balances[name] = (balances[name] ?? 0) + Number(sum.replace(/[^\d-]/g, ""));
    if (balances[name] === 0) delete balances[name];
  }
  return { balances, postings, descriptions: new Set(postings.map((posting) => posting[3])) };
}
