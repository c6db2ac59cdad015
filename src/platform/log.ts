import { pino } from "pino";

/** The part of pino that we use. Most structured loggers fit it. */
export interface Logger {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** JSON lines on standard error, which leaves standard output to a command's data. */
export function createLogger(level: string = process.env.PAIDONCE_LOG_LEVEL ?? "warn"): Logger {
  return pino({ name: "paidonce", level }, process.stderr);
}
