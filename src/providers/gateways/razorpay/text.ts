const BYTES_MAX = 255;

/** Fits a description or a note. Razorpay's limit may count bytes, and an emoji gets a server error. */
export function shortText(text: string): string {
  const plain = text.replace(/[\u{10000}-\u{10ffff}]/gu, "");
  return plain.slice(0, new TextEncoder().encodeInto(plain, new Uint8Array(BYTES_MAX)).read).trim();
}
