/** One thing that is true of the stored data at every commit. */
export interface Invariant {
  /** Stable, so that monitoring can match on it. */
  name: string;
  description: string;
  /**
   * Selects the rows that break it, each with an `id` and whatever explains it. It states the rule afresh, sharing
   * no code with the engine, and works on whole sets so that the database can spill to disk.
   */
  brokenBy: string;
}

/** SQL for the keys whose stored sum differs from the one worked out. Each side selects id, currency and amount. */
export function disagreeing(storedSql: string, expectedSql: string): string {
  return `
    select id, currency, sum(stored) as "storedMinor", sum(expected) as "expectedMinor" from (
      select id collate "C", currency, amount as stored, 0 as expected from (${storedSql}) as side(id, currency, amount)
      union all
      select id collate "C", currency, 0, amount from (${expectedSql}) as side(id, currency, amount)) sides
    group by id, currency having sum(stored) <> sum(expected)`;
}

/** SQL for the owners whose rows are not numbered from 1 to their count. Each number is unique by a primary key. */
export function gapsIn(ownersSql: string, numbersSql: string): string {
  return `
    select coalesce(owner.id, found.id) as id, owner.count as expected, found.count as found, found.last
    from (${ownersSql}) as owner(id, count)
    full join (
      select id, count(*), min(number) as first, max(number) as last from (${numbersSql}) as row(id, number) group by id
    ) found using (id)
    where (owner.count, owner.count, 1)
      is distinct from (coalesce(found.count, 0), coalesce(found.last, 0), coalesce(found.first, 1))`;
}
