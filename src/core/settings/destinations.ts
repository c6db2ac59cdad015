import type { MessageName } from "./mail-wording.ts";

export const BUYER = "buyer";
export const OPERATORS_EMAIL = "operators_email";
export const OPERATORS_CHAT = "operators_chat";

/** A type of its own keeps a message clear of what holds back, counts or handles the shop's notices. */
export function noticeTypeOf(name: MessageName): string {
  return `email.${name}`;
}
