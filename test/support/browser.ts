import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MAC_PATHS = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);
/** These keep Chromium from calling home, so that it talks only to the test's servers. */
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** The browser that CHROMIUM_PATH names or, without that, the first one installed. */
function findChromium(): string | undefined {
  const { CHROMIUM_PATH, PATH = "" } = process.env;
  const onPath = NAMES.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  return (CHROMIUM_PATH ? [CHROMIUM_PATH] : [...onPath, ...MAC_PATHS]).find((path) => existsSync(path));
}

/** Starts headless Chromium with an empty profile. The caller closes it. */
export async function launchBrowser(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) {
    const cause = process.env.CHROMIUM_PATH ? "CHROMIUM_PATH names no file" : "Chromium is not on the PATH";
    throw new Error(`${cause}. Install it ("apt install chromium"), or set CHROMIUM_PATH to a Chromium or Chrome.`);
  }
  return chromium.launch({ executablePath, args: FLAGS });
}
