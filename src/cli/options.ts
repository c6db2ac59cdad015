import { type Command, InvalidArgumentError, Option } from "commander";

/** The options that nearly every command has. */
export interface CommonOptions {
  config?: string;
  json?: boolean;
}

export function configOption(): Option {
  return new Option("--config <file>", "a JSON config, or a module with the options (default: paidonce.config.json)");
}

export function jsonOption(): Option {
  return new Option("--json", "print the result as JSON");
}

/** Adds --config and --json. */
export function withCommonOptions(command: Command): Command {
  return command.addOption(configOption()).addOption(jsonOption());
}

export function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text.trim()) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a whole number up to 65535, or 0 for any that is free.");
}

export function parseUrl(text: string): string {
  if (/^https?:$/.test(URL.parse(text)?.protocol ?? "")) return text;
  throw new InvalidArgumentError("Give a full http:// or https:// address.");
}
