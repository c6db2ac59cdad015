import type { MessageName } from "./mail-wording.ts";

export const BUYER = "buyer";
export const OPERATORS_EMAIL = "operators_email";
export const OPERATORS_CHAT = "operators_chat";

/** Emails have their own notice types, so that the holds, counts and handlers of the shop's notices skip them. */
export function noticeTypeOf(name: MessageName): string {
  return `email.${name}`;
}
