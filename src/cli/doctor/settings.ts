import type { PaymentsOptions } from "../../core/settings/options.ts";
import { isLoopback } from "../../edges/config/addresses.ts";
import type { Check } from "./check.ts";

const API_KEY_LENGTH_MIN = 16;

/** Warns of settings that are valid, but probably mistakes. */
export function checkSettings({ accounts, publicUrl, apiKeys = [], notify, on }: PaymentsOptions): Check[] {
  const modes = new Set(Object.values(accounts).map(({ mode }) => mode));
  const isPublic = publicUrl.startsWith("https:") && !isLoopback(publicUrl);
  const doubts: [found: boolean, message: string][] = [
    [modes.size === 0, "It has no accounts, so only bank transfers and cash can be recorded."],
    [modes.size > 1, "It has both test and live accounts. Keep the test ones in a config and database of their own."],
    [modes.has("live") && !isPublic, "An account is live, so publicUrl should be a public https:// address."],
    [apiKeys.length === 0 && !on, "It has no apiKeys, so the API is closed."],
    [
      apiKeys.some((each) => (typeof each === "string" ? each : each.key).length < API_KEY_LENGTH_MIN),
      "An API key is short. Use `openssl rand -hex 24`.",
    ],
    [!notify && !on, "It has no notify address, so the shop is not told when to ship."],
  ];
  return [
    { name: "config", status: "ok", message: "It is valid." },
    ...doubts.flatMap(([found, message]): Check[] => (found ? [{ name: "config", status: "warn", message }] : [])),
  ];
}
