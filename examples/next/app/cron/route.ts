import { getPayments } from "../../payments";

/** Call this every minute. It finds payments whose webhooks were lost, and retries what failed. */
export async function GET(request: Request): Promise<Response> {
  const { CRON_SECRET } = process.env;
  if (!CRON_SECRET || request.headers.get("authorization") !== `Bearer ${CRON_SECRET}`)
    return new Response(null, { status: 401 });
  return Response.json(await getPayments().runOnce());
}
