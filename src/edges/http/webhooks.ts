import type { IncomingMessage, ServerResponse } from "node:http";
import { finished } from "node:stream";
import { receiveWebhook, WEBHOOK_BYTES_MAX } from "../../inbox/receive.ts";
import type { Edge } from "./edge.ts";
import { problemAnswer, toResponse } from "./problems.ts";

const WEBHOOK_ROUTE = "/webhooks/:account";

const WEBHOOK_PATH = /^\/webhooks\/([^/?]+)\/?(?:\?|$)/;

/** The account that a path names, if it is a webhook's. */
export function webhookAccountOf(path: string): string | undefined {
  return WEBHOOK_PATH.exec(path)?.[1];
}

/** The hottest path there is, so it goes from the socket to the log with no router, Request or Response between. */
export async function takeNodeWebhook(
  { ready, bodies, explain }: Edge,
  account: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  try {
    const peerAddress = request.socket.remoteAddress;
    const body = await bodies.ofNode(request, WEBHOOK_BYTES_MAX);
    const header = (name: string): string | undefined => request.headers[name]?.toString();
    await receiveWebhook(await ready(), account, { body, header, peerAddress });
    if (!response.headersSent) response.statusCode = 200;
    response.end();
  } catch (error) {
    const { status, headers, body } = problemAnswer(explain(error, WEBHOOK_ROUTE));
    // The host's own timeout may have answered already.
    if (response.headersSent) return;
    response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) });
    if (status !== 413) response.end(body);
    else {
      // The answer leaves now. Closing under a sender that is still writing would reset it before it could read that.
      response.write(body);
      finished(request.resume(), () => response.end());
    }
  }
}

export async function takeWebWebhook(
  { ready, bodies, explain }: Edge,
  account: string,
  request: Request,
  peerAddress: string | undefined,
): Promise<Response> {
  try {
    const body = await bodies.ofWeb(request, WEBHOOK_BYTES_MAX);
    const header = (name: string): string | undefined => request.headers.get(name) ?? undefined;
    await receiveWebhook(await ready(), account, { body, header, peerAddress });
    return new Response(null);
  } catch (error) {
    return toResponse(problemAnswer(explain(error, WEBHOOK_ROUTE)));
  }
}
