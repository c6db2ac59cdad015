import pg from "pg";
import type { Connection } from "./connection.ts";
import type { Dice } from "./dice.ts";
import type { History } from "./history.ts";
import type { Owner, Scheduler, Task } from "./scheduler.ts";
import type { Server } from "./server.ts";

/** Something that befalls a process just before or just after one of its commits. */
export interface Mishap {
  when: "before" | "after";
  strike(session: Session): unknown;
}

export interface SessionOwner extends Owner {
  mishapAtCommit(): Mishap | undefined;
}

const CONNECTION_CUT = "the connection to the database was cut";

interface Statement extends Task {
  config: pg.QueryConfig;
  mishap?: Mishap | null;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** What the sessions of every process share. */
export class Database {
  /** Sessions inside a transaction. */
  readonly open = new Set<Session>();
  /** Statements that met a lock, with the transactions that may hold it. */
  readonly blocked = new Map<Session, { statement: Task; holders: Session[] }>();
  /** How often a transaction lets others run between two of its statements. */
  overlapChance = 0;
  /** A starting process runs outside the scheduler, and its statements take their turns here. */
  starting = Promise.resolve();
  readonly stage: { server: Server; scheduler: Scheduler; dice: Dice; history: History };

  constructor(stage: Database["stage"]) {
    this.stage = stage;
  }

  ended(session: Session): void {
    this.open.delete(session);
    this.blocked.delete(session);
    for (const [waiter, { statement, holders }] of this.blocked) {
      if (!holders.includes(session)) continue;
      this.blocked.delete(waiter);
      this.stage.scheduler.post(statement);
    }
  }
}

const WRITES = /\b(insert|update|delete)\b/;
const IDLE_LIMIT = "idle_in_transaction_session_timeout";
const NO_ROWS = { rows: [] };
/** These serve all who are waiting when they run. */
const GATHERS = /^\s*(insert into paidonce\.rate_limits|select array\[)/;

/** Stands in for one `pg` client. Each statement waits for its turn, and then runs on a real connection. */
export class Session {
  readonly processID = 1;
  broken = false;
  release: (broken?: boolean) => void = () => {};
  readonly #database: Database;
  readonly #owner: SessionOwner;
  #begin: string | undefined;
  #failed = false;
  #connection: Connection | undefined;
  #waiting: Statement | undefined;

  constructor(database: Database, owner: SessionOwner) {
    this.#database = database;
    this.#owner = owner;
  }

  on(): void {}

  query(source: string | pg.QueryConfig, values?: unknown[]): Promise<unknown> {
    const config = typeof source === "string" ? { text: source, values } : source;
    if (this.broken) return Promise.reject(new Error(CONNECTION_CUT));
    if (this.#waiting) throw new Error("The simulation expects one statement at a time on a connection.");
    const answer = this.#answerWithoutServer(config);
    if (answer) return Promise.resolve(answer);
    const { scheduler, dice } = this.#database.stage;
    return new Promise((resolve, reject) => {
      const run = (): Promise<void> => this.#run(statement);
      const statement: Statement = { owner: this.#owner, config: repeatable(config), run, resolve, reject };
      this.#waiting = statement;
      const overlaps = (): boolean => this.#database.open.size < 3 && dice.chance(this.#database.overlapChance);
      if (this.#owner.state === "booting") this.#database.starting = this.#database.starting.then(run).catch(reject);
      else if (this.#connection && !overlaps()) scheduler.postNext(statement);
      else if (GATHERS.test(config.text)) scheduler.postLate(statement);
      else scheduler.post(statement);
    });
  }

  get inTransaction(): boolean {
    return this.#connection !== undefined;
  }

  /** How long PostgreSQL would let this transaction stand idle, by the settings that the engine gave it. */
  get idleLimitMs(): number {
    const setting = [this.#begin, this.#database.stage.server.tuning].find((text) => text?.includes(IDLE_LIMIT));
    const seconds = new RegExp(`set_config\\('${IDLE_LIMIT}',.*?'(\\d+)s'`).exec(setting ?? "")?.[1];
    return seconds ? Number(seconds) * 1000 : Infinity;
  }

  /** What PostgreSQL does when a client goes away. */
  async cut(): Promise<void> {
    this.broken = true;
    const blocked = this.#database.blocked.get(this);
    if (blocked) this.#database.stage.scheduler.post(blocked.statement);
    await this.#connection?.query("rollback");
    this.#leave();
  }

  #answerWithoutServer(config: pg.QueryConfig): object | undefined {
    const { text } = config;
    // A transaction has no effect until its first statement.
    if (text.startsWith("begin")) this.#begin = text;
    else if (text.startsWith("select pg_backend_pid()")) return { rows: [{ pid: this.processID }] };
    else if (!this.#begin && text.startsWith("select set_config(")) this.#database.stage.server.tuning = text;
    // Hints to wake a worker may be lost, and here all are. Plans belong to the real connections.
    else if (!text.startsWith("select pg_notify(") && text !== "discard plans") return undefined;
    return NO_ROWS;
  }

  async #run(statement: Statement): Promise<void> {
    const { scheduler, history } = this.#database.stage;
    const { text, name } = statement.config;
    const commits = text === "commit" || (!this.#begin && WRITES.test(text));
    if (commits && statement.mishap === undefined && !this.broken) {
      statement.mishap = this.#owner.mishapAtCommit() ?? null;
      if (statement.mishap?.when === "before") {
        await statement.mishap.strike(this);
        return scheduler.post(statement);
      }
    }
    const outcome = this.broken ? new Error(CONNECTION_CUT) : await this.#execute(statement);
    if (!outcome) return;
    history.trace(`${name ?? text.length} ${outcome instanceof Error ? outcome.message : outcome.rowCount}`);
    const answer = (): void => {
      this.#waiting = undefined;
      if (this.broken) statement.reject(new Error(CONNECTION_CUT));
      else if (outcome instanceof Error) statement.reject(outcome);
      else statement.resolve(outcome);
    };
    if (statement.mishap?.when !== "after") return answer();
    await statement.mishap.strike(this);
    scheduler.post({ owner: this.#owner, run: answer });
  }

  /** Gives nothing if the statement has to wait for a lock. */
  async #execute(statement: Statement): Promise<pg.QueryResult | Error | undefined> {
    const { config } = statement;
    const { open, stage } = this.#database;
    const first = !this.#connection;
    const connection = this.#connection ?? (await stage.server.take());
    this.#connection = connection;
    if (first && this.#begin) {
      open.add(this);
      await connection.defer(this.#begin);
    }
    if (!first && open.size > 1 && WRITES.test(config.text)) await connection.defer("savepoint before_statement");
    const outcome = await this.#send(connection, config);
    if (outcome instanceof Error && outcome.code === "55P03") return this.#waitForLock(statement, connection, first);
    if (config.text === "commit" || config.text === "rollback") this.#begin = undefined;
    if (!this.#begin) this.#leave();
    // Two processes may race to insert one row. Any other refusal means that the rules asked for something wrong.
    if (outcome instanceof Error) {
      if (outcome.code !== "23505") stage.history.surprise(null, `PostgreSQL refused a statement: ${outcome.message}`);
    } else if (outcome.rows?.[0]?.lease) outcome.rows.sort((one, other) => (one.id < other.id ? -1 : 1));
    return outcome;
  }

  async #send(connection: Connection, config: pg.QueryConfig): Promise<pg.QueryResult | pg.DatabaseError> {
    const { text } = config;
    const failed = this.#failed;
    this.#failed = false;
    if (text === "commit" && !failed) {
      await connection.defer(text);
      return { command: "COMMIT", rowCount: null, rows: [], fields: [], oid: 0 };
    }
    return connection.query(config).catch((error: pg.DatabaseError) => {
      this.#failed = this.#begin !== undefined;
      return error;
    });
  }

  async #waitForLock(statement: Statement, connection: Connection, first: boolean): Promise<Error | undefined> {
    const { open, blocked, stage } = this.#database;
    if (this.#begin) await connection.query(first ? "rollback" : "rollback to before_statement");
    if (first) this.#leave(false);
    const holders = [...open].filter((session) => session !== this);
    if (holders.length === 0) throw new Error("Something outside the simulation holds a lock in its database.");
    if (!first && holders.every((holder) => blocked.has(holder))) {
      stage.history.count("deadlock");
      return Object.assign(new pg.DatabaseError("deadlock detected", 0, "error"), { severity: "ERROR", code: "40P01" });
    }
    stage.history.count("wait for a lock");
    blocked.set(this, { statement, holders });
    return undefined;
  }

  #leave(heldLocks = true): void {
    if (this.#connection) this.#database.stage.server.give(this.#connection);
    this.#connection = undefined;
    if (heldLocks) this.#database.ended(this);
    else this.#database.open.delete(this);
  }
}

const repeatableTexts = new Map<string, string>();

/** Rows that are due at one instant may come in any order, and PostgreSQL's choice depends on its housekeeping. */
function repeatable({ text, name, values, types }: pg.QueryConfig): pg.QueryConfig {
  let ordered = repeatableTexts.get(text);
  if (ordered === undefined) {
    ordered = text
      .replaceAll("order by t.due_at limit $", () => "order by t.due_at, t.id limit $")
      // A live shop refuses a server with fsync off, as this one has for speed.
      .replace("current_setting('fsync')", "'on'");
    repeatableTexts.set(text, ordered);
  }
  return { text: ordered, name, values, types };
}
