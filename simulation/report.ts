import type { Outcome } from "./run.ts";
import type { Line } from "./stage/history.ts";
import type { Server } from "./stage/server.ts";

const FINDINGS_SHOWN_MAX = 10;

const ENGINE_STEPS = `
  select date_part('epoch', h.at) * 1000 as at, o.key as about, '  engine (' || h.cause || '): ' || (step ->> 'text') as text
  from paidonce.orders o join paidonce.history h on h.order_id = o.id, json_array_elements(h.steps) with ordinality s(step, place)
  where o.key = $1 order by h.revision, place`;

/** One order's story, with the faults that befell everybody and the engine's own timeline. Call it before the next run. */
export async function storyOf(server: Server, { history }: Outcome, key: string | null): Promise<string> {
  const own = history.filter(({ about }) => about === null || about === key);
  const lines = [...own, ...(await server.query<Line>(ENGINE_STEPS, [key]))].sort((one, other) => one.at - other.at);
  return lines
    .map(({ at, text }) => `  ${new Date(at).toISOString().slice(5, 19).replace("T", " ")}  ${text}`)
    .join("\n");
}

export async function describeFailure(server: Server, outcome: Outcome): Promise<string> {
  const { seed, findings } = outcome;
  const key = findings[0]?.key ?? null;
  const rules = [...new Set(findings.map(({ rule }) => rule))];
  return [
    `Seed ${seed} FAILED with ${findings.length} findings: ${rules.join(", ")}`,
    ...findings
      .slice(0, FINDINGS_SHOWN_MAX)
      .map((finding) => `- ${finding.rule} [${finding.key ?? "no order"}]: ${finding.text}`),
    `History of ${key ?? "the run"}:`,
    await storyOf(server, outcome, key),
  ].join("\n");
}

const SECTIONS = {
  orders: "Orders by flow",
  payments: "Payments by source",
  faults: "Faults and awkward acts",
  cases: "Cases opened",
} as const;

/** The figures of many runs, added up. */
export class Totals {
  seeds = 0;
  orders = 0;
  readonly failed: number[] = [];
  readonly #counts = new Map<string, Map<string, number>>();

  add(outcome: Omit<Outcome, "history">): void {
    this.seeds++;
    if (outcome.findings.length > 0) this.failed.push(outcome.seed);
    for (const count of Object.values(outcome.orders)) this.orders += count;
    for (const [section, title] of Object.entries(SECTIONS)) {
      const counts = this.#counts.get(title) ?? new Map<string, number>();
      this.#counts.set(title, counts);
      for (const [name, count] of Object.entries(outcome[section as keyof typeof SECTIONS])) {
        counts.set(name, (counts.get(name) ?? 0) + count);
      }
    }
  }

  describe(): string {
    const sections = [...this.#counts].flatMap(([title, counts]) => [
      `${title}:`,
      ...[...counts]
        .sort(([one], [other]) => one.localeCompare(other))
        .map(([name, count]) => `${String(count).padStart(10)}  ${name}`),
    ]);
    const verdict = this.failed.length === 0 ? "Every promise held." : `Failed seeds: ${this.failed.join(", ")}.`;
    return [...sections, `${this.orders} orders in ${this.seeds} seeds. ${verdict}`].join("\n");
  }
}
