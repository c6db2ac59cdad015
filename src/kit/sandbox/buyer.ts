import { systemNetwork } from "../../platform/network.ts";
import { SECOND } from "../../platform/time.ts";
import { PAY_PAGE_PATH } from "../../providers/simulator-kit/pay-page.ts";
import type { PayOptions } from "../../providers/simulator-kit/simulator.ts";
import { formPost } from "../../providers/simulator-kit/wire.ts";
import { hasButton, type Page, press, visit } from "./browser.ts";

/** Our pay page, and then the page that hands a form over to the provider. */
const PRESSES_MAX = 2;

/**
 * Goes from a link on this machine to the simulator's pay page that it leads to, choosing `account` where there is a
 * choice. Throws if it leads to none.
 */
export async function reachPayPage(url: string, account = ""): Promise<Page> {
  let page = await visit(url);
  // An order with an open checkout shows no form until the buyer says that they have not paid.
  if (!hasButton(page, "") && page.html.includes('class="actions"')) page = await visit(`${page.url}/back`);
  for (let presses = 0; !new URL(page.url).pathname.startsWith(PAY_PAGE_PATH); presses++) {
    if (presses === PRESSES_MAX || !hasButton(page, "")) {
      throw new Error(
        "It leads to no simulator's pay page. The order may be paid or ended, or need the buyer's email.",
      );
    }
    page = await press(page, hasButton(page, "Pay") ? "Pay" : "", { account });
  }
  if (!hasButton(page, "Pay")) throw new Error("Its checkout takes no more payments.");
  return page;
}

/** The buyer then closes the tab, so the shop hears only from the provider. */
export async function choose(page: Page, outcome: NonNullable<PayOptions["outcome"]>): Promise<void> {
  const { status, body } = await systemNetwork(formPost(page.url, { outcome }), 10 * SECOND);
  if (status >= 400) throw new Error(`The pay page answered ${status}: ${body.slice(0, 200)}`);
}
