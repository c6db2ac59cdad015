import { hash } from "node:crypto";

/** Enough of an order's id to tell it from any other, with room left to tell its checkouts apart. */
const ORDER_DIGITS = 14;

/** Ids that derive from the installation and from what they name, so that they survive a restore from backup. */
export class Ids {
  readonly #prefix: string;
  readonly #secret: string;

  constructor(prefix: string, secret: string) {
    this.#prefix = `${prefix}-`;
    this.#secret = secret;
  }

  /** An id that only we use. */
  derive(
    kind: "ord" | "pay" | "dsp" | "ntc" | "case" | "card" | "key" | "cus" | "mem" | "pur" | "po" | "line" | "inv",
    ...parts: (string | number)[]
  ): string {
    return `${kind}_${this.#digest(kind, parts)}`;
  }

  /** An id that a provider carries, in the few characters that all of them allow. */
  carried(kind: string, ...parts: (string | number)[]): string {
    return this.#prefix + this.#digest(kind, parts);
  }

  /** A checkout's id begins with its order's, so that its money finds the order even if a restore has lost the attempt. */
  ofCheckout(orderId: string, random: string): string {
    return this.checkoutPrefixOf(orderId) + this.#digest("attempt", [random]).slice(ORDER_DIGITS);
  }

  /** How the ids of an order's checkouts begin. */
  checkoutPrefixOf(orderId: string): string {
    return this.#prefix + orderId.slice("ord_".length).slice(0, ORDER_DIGITS);
  }

  /** How the id of a checkout's order begins. */
  orderPrefixOf(attemptId: string): string {
    return `ord_${attemptId.slice(this.#prefix.length).slice(0, ORDER_DIGITS)}`;
  }

  isOurs(id: string | null | undefined): id is string {
    return id?.startsWith(this.#prefix) === true;
  }

  #digest(kind: string, parts: (string | number)[]): string {
    return hash("sha256", `${this.#secret}\0${kind}\0${parts.join("\0")}`).slice(0, 24);
  }
}
