import { Webhook } from "standardwebhooks";
import type { PaymentsOptions } from "../../core/settings/options.ts";
import { type Network, systemNetwork } from "../../platform/network.ts";
import { SECOND } from "../../platform/time.ts";

/** A notice endpoint lives in real time and refuses a signature from next week, so notices are dated by the real clock. */
export function networkForMovedClock(notify: PaymentsOptions["notify"]): Network {
  return (request, timeoutMs, beforeWriting) => {
    const id = request.headers?.["webhook-id"];
    if (!notify || !id) return systemNetwork(request, timeoutMs, beforeWriting);
    const now = new Date();
    const signatures = [notify.secret].flat().map((secret) => new Webhook(secret).sign(id, now, request.body ?? ""));
    const headers = {
      ...request.headers,
      "webhook-timestamp": String(Math.floor(now.getTime() / SECOND)),
      "webhook-signature": signatures.join(" "),
    };
    return systemNetwork({ ...request, headers }, timeoutMs);
  };
}
