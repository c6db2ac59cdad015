import { after } from "next/server";
import { getPayments } from "../../../payments";

async function handle(request: Request): Promise<Response> {
  const payments = getPayments();
  const response = await payments.fetch(request);
  // Ships straight after a webhook. The cron route catches whatever this misses.
  if (response.ok && request.url.includes("/payments/webhooks/")) after(() => payments.runOnce());
  return response;
}

export { handle as DELETE, handle as GET, handle as OPTIONS, handle as POST };
