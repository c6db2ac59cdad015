import { register } from "node:module";
import { extname } from "node:path";
import { loadSettings } from "../../edges/config/load.ts";
import type { ShopCode } from "./sandbox.ts";

/**
 * Reads the handlers, confirm check and notice endpoint from a config, and nothing else. It first points
 * DATABASE_URL at the throw-away database, so that a pool which the config opens lands there.
 */
export async function loadShopCode(file: string, database: string): Promise<ShopCode> {
  process.env.DATABASE_URL = database;
  register(`./adapter-stubs${extname(import.meta.url)}`, import.meta.url);
  const { on, notify, confirm } = await loadSettings(file, ["on", "notify", "confirm"]);
  // Nobody is there to confirm by hand.
  return { on, notify, confirm: confirm === "manual" ? "automatic" : confirm };
}
