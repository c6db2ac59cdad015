import type { Command } from "commander";

/** What each file in commands/ exports. */
interface CommandModule {
  /** Adds the options and the action. The process ends when the action has, so a server's action waits for a signal. */
  define(command: Command): void;
}

/** In the order of `--help`. Only the command that is run gets loaded. */
export const COMMANDS: Record<string, [summary: string, load: () => Promise<CommandModule>]> = {
  serve: ["Migrate, then serve the API and pages and do the background work", () => import("./commands/serve.ts")],
  migrate: ["Bring the database's schema up to date", () => import("./commands/migrate.ts")],
};
