import pg from "pg";
import { createPayments, type Payments, type PaymentsOptions } from "../../src/index.ts";
import { type Database, Session, type SessionOwner } from "./database.ts";

/** Stands in for one process's `pg` Pool. */
export class Pool {
  readonly options = { max: 10 };
  readonly sessions = new Set<Session>();
  readonly #idle: Session[] = [];
  readonly #waiting: ((session: Session) => void)[] = [];
  readonly #database: Database;
  readonly #owner: SessionOwner;

  constructor(database: Database, owner: SessionOwner) {
    this.#database = database;
    this.#owner = owner;
  }

  on(): void {}

  async connect(): Promise<Session> {
    const session = this.#idle.pop() ?? (this.sessions.size < this.options.max ? this.#add() : undefined);
    return session ?? new Promise((resolve) => this.#waiting.push(resolve));
  }

  #add(): Session {
    const session = new Session(this.#database, this.#owner);
    session.release = (broken) => {
      let next = session;
      if (broken || session.broken) {
        this.#database.stage.scheduler.postNext({ run: () => session.cut() });
        this.sessions.delete(session);
        next = this.#add();
      }
      const waiter = this.#waiting.shift();
      if (waiter) waiter(next);
      else this.#idle.push(next);
    };
    this.sessions.add(session);
    return session;
  }
}

/**
 * Opens an engine that takes `pool` for its own, as when it is given a URL. Around a borrowed pool it would wrap every
 * statement in a transaction, which triples the round trips of a run.
 */
export function paymentsOn(pool: Pool, options: Omit<PaymentsOptions, "database">): Payments {
  const real = pg.Pool;
  Object.assign(pg, { Pool: new Proxy(real, { construct: () => pool }) });
  try {
    return createPayments({ ...options, database: "postgres://127.0.0.1:0/simulated" });
  } finally {
    Object.assign(pg, { Pool: real });
  }
}
