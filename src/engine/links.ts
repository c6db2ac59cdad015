import { createHmac, timingSafeEqual } from "node:crypto";

const TOKEN = /^([0-9a-f]{24})[0-9a-f]{32}$/;

/** The addresses that we hand out. A pay token is its order's id and a MAC, so a guessed one costs no query. */
export class Links {
  readonly #publicUrl: string;
  readonly #secret: string;

  constructor(publicUrl: string, secret: string) {
    this.#publicUrl = publicUrl;
    this.#secret = secret;
  }

  #token(orderId: string): string {
    return (
      orderId.slice("ord_".length) +
      createHmac("sha256", this.#secret).update(`pay ${orderId}`).digest("hex").slice(0, 32)
    );
  }

  /** Null unless the token is one that we made. */
  orderIdOf(token: string): string | null {
    const match = TOKEN.exec(token);
    const orderId = `ord_${match?.[1]}`;
    return match && timingSafeEqual(Buffer.from(token), Buffer.from(this.#token(orderId))) ? orderId : null;
  }

  pay(orderId: string): string {
    return `${this.#publicUrl}/pay/${this.#token(orderId)}`;
  }

  /** Where a provider sends the buyer back to. */
  return(orderId: string): string {
    return `${this.pay(orderId)}/return`;
  }

  /** The one address for providers that send buyers back only to addresses that are listed with them. */
  fixedReturn(): string {
    return `${this.#publicUrl}/pay/return`;
  }

  /** Where a provider's "back" link leads. */
  back(orderId: string): string {
    return `${this.pay(orderId)}/back`;
  }

  webhook(accountName: string): string {
    return `${this.#publicUrl}/webhooks/${accountName}`;
  }
}
