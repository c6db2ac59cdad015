import type { Shop } from "../../core/settings/shop.ts";

/** Mail programs don't show a `data:` image, so mail fetches such a logo from here. */
export function logoResponse({ logo = "" }: Shop): Response {
  const [, type, base64] = /^data:([^;]+);base64,(.*)$/.exec(logo) ?? [];
  if (!type || !base64) return new Response(null, { status: 404 });
  const headers = {
    "content-type": type,
    "cache-control": "public, max-age=3600",
    "x-content-type-options": "nosniff",
    // An SVG can hold a script.
    "content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
  };
  return new Response(Buffer.from(base64, "base64"), { headers });
}
