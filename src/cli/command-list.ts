import type { Command } from "commander";

/** What each file in commands/ exports. */
interface CommandModule {
  /** Adds the options and the action. The process ends when the action has, so a server's action waits for a signal. */
  define(command: Command): void;
}

/** In the order of `--help`. Only the command that is run gets loaded. */
export const COMMANDS: Record<string, [summary: string, load: () => Promise<CommandModule>]> = {
  demo: ["Run a small shop on simulated providers, and try to break it", () => import("./commands/demo.ts")],
  serve: ["Migrate, then serve the API and pages and do the background work", () => import("./commands/serve.ts")],
  init: ["Write a config, and a .env with fresh secrets", () => import("./commands/init.ts")],
  doctor: ["Check the config, the database, the clock and the accounts", () => import("./commands/doctor.ts")],
  verify: ["Try each thing that a test account can do, at its provider", () => import("./commands/verify.ts")],
  timeline: ["Tell all that happened to an order", () => import("./commands/timeline.ts")],
  cases: ["List what needs a person, and resolve it", () => import("./commands/cases.ts")],
  sweep: ["Ask the providers about unfinished payments", () => import("./commands/sweep.ts")],
  reconcile: ["Compare our books with the providers', and repair them", () => import("./commands/reconcile.ts")],
  payouts: ["List what providers have sent to the bank, and what it is made of", () => import("./commands/payouts.ts")],
  import: ["Bring in the payments that another system took, by date", () => import("./commands/import.ts")],
  report: ["Report takings by provider and method, or export them as CSV", () => import("./commands/report.ts")],
  "month-end": [
    "Show each balance at both ends of a month, and what moved it",
    () => import("./commands/month-end.ts"),
  ],
  export: ["Write the books for hledger, beancount, Xero or QuickBooks", () => import("./commands/export.ts")],
  statements: ["Read a bank statement", () => import("./commands/statements.ts")],
  replay: ["Work on a stored webhook again", () => import("./commands/replay.ts")],
  audit: ["Check every invariant of the stored data", () => import("./commands/audit.ts")],
  erase: ["Erase a customer's personal data, and keep the books", () => import("./commands/erase.ts")],
  rehearse: ["Drill paidonce and your handlers against a simulator", () => import("./commands/rehearse.ts")],
  sandbox: ["Serve simulated providers, for a shop in any language", () => import("./commands/sandbox.ts")],
  pause: ["Hold refunds, charges and notices, in every process", () => import("./commands/pause.ts")],
  resume: ["Let refunds, charges and notices go out again", () => import("./commands/resume.ts")],
  backup: ["Dump the private database to a file", () => import("./commands/backup.ts")],
  restore: ["Make the private database from a backup, paused", () => import("./commands/restore.ts")],
  mend: ["Move a merchant's payments to the account of its own key", () => import("./commands/mend.ts")],
  staging: ["Mark a copy of a live database as one for staging", () => import("./commands/staging.ts")],
  "rotate-links": ["End every pay link, and give each order a new one", () => import("./commands/rotate-links.ts")],
  migrate: ["Bring the database's schema up to date", () => import("./commands/migrate.ts")],
};
