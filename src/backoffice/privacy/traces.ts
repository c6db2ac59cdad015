import type { Engine } from "../../core/engine/engine.ts";
import type { Sql } from "../../platform/database/database.ts";

/** A trace is an email or an id that identifies a person in a payload. A shorter one would match other people's payloads. */
const LENGTH_MIN = 6;

/** The words of a payload that could be an email or an id, however JSON or a form spells them. */
export function tracesIn(text: string): string[] {
  const plain = text
    .replace(/\\u([0-9a-f]{4})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
    .replace(/(?:%[0-9a-f]{2})+/gi, (escaped) => Buffer.from(escaped.replaceAll("%", ""), "hex").toString());
  const words = plain.toLowerCase().match(/[\p{L}\p{N}_@+'-]+(?:\.[\p{L}\p{N}_@+'-]+){0,20}/gu) ?? [];
  return [...new Set(words)].filter((word) => word.length >= LENGTH_MIN);
}

/** The part of an email or an id by which a payload that holds it is recognised. */
export function traceOf(word: string): string[] {
  const parts = tracesIn(word).sort((a, b) => b.length - a.length);
  return (word.includes("@") ? parts.filter((part) => part.includes("@") && !part.startsWith("@")) : parts).slice(0, 1);
}

/** The shop's id for a customer can be as plain as "17", so it counts only where a store's message gives it as one. */
export function customerTrace(customerId: string): string {
  return `customer ${customerId}`;
}

function hashOf({ ids }: Engine, trace: string): string {
  return ids.carried("erased trace", trace);
}

/** Only keyed hashes are kept, from which the traces can't be read back. */
export async function rememberTraces(engine: Engine, sql: Sql, traces: Set<string>): Promise<void> {
  const hashes = [...traces].map((trace) => hashOf(engine, trace)).sort();
  await sql.query("insert into paidonce.erased_traces select unnest($1::text[]) on conflict do nothing", [hashes]);
}

/** Those of the traces that belong to somebody who was erased. */
export async function erasedAmong(engine: Engine, traces: string[]): Promise<Set<string>> {
  const byHash = new Map([...new Set(traces)].map((trace) => [hashOf(engine, trace), trace]));
  const rows = await engine.db.query<{ hash: string }>("select hash from paidonce.erased_traces where hash = any($1)", [
    [...byHash.keys()],
  ]);
  return new Set(rows.flatMap(({ hash }) => byHash.get(hash) ?? []));
}
