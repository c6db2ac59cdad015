import { unescape as percentDecoded } from "node:querystring";
import type { Dispatcher } from "undici";
import { endAnswer, paceAnswer } from "./large-answers.ts";
import { MANIFEST } from "./package-files.ts";

/** One HTTP request, with its whole body. */
export interface NetworkRequest {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** A user and password in it are sent as Basic authorization. */
  url: string;
  headers?: Record<string, string>;
  body?: string;
}

/** One HTTP answer of any status, with its whole body as text. */
export interface NetworkResponse {
  status: number;
  /** Names are lower case. */
  headers: Record<string, string | string[] | undefined>;
  body: string;
}

/**
 * The only way out of the process, so that tests can replace it. It follows no redirect, resends nothing,
 * and rejects when no whole answer came within `timeoutMs`. It calls `beforeWriting` at the last moment before the
 * request leaves. If that throws, nothing is sent, and it rejects with that error.
 */
export type Network = (
  request: NetworkRequest,
  timeoutMs: number,
  beforeWriting?: () => void,
) => Promise<NetworkResponse>;

/** Above the largest page that a provider lists, and far below what would hurt the process. */
const RESPONSE_BYTES_MAX = 32 * 1024 * 1024;

const USER_AGENT = `paidonce/${MANIFEST.version}`;

const LIMITS = { maxResponseSize: RESPONSE_BYTES_MAX };

/** Loaded for the first request, because it is over a hundred modules and many processes send none. */
let undici: typeof import("undici") | undefined;
let direct: Dispatcher | undefined;
let proxied: { proxy: string; agent: Dispatcher } | undefined;

/** Plain HTTP is for the shop's own network, so it never goes to a proxy. The agent reads NO_PROXY by itself. */
async function agentFor(protocol: string): Promise<Dispatcher> {
  undici ??= await import("undici");
  direct ??= new undici.Agent(LIMITS);
  const proxy = protocol === "https:" && (process.env.https_proxy || process.env.HTTPS_PROXY);
  if (!proxy) return direct;
  if (proxied?.proxy !== proxy) {
    const httpsProxy = proxy.includes("://") ? proxy : `http://${proxy}`;
    // The value may hold a password, so it is not repeated.
    if (!URL.canParse(httpsProxy)) throw new Error("HTTPS_PROXY must be an address such as http://proxy.example:3128");
    proxied = { proxy, agent: new undici.EnvHttpProxyAgent({ ...LIMITS, httpProxy: "", httpsProxy }) };
  }
  return proxied.agent;
}

function usualHeaders({ username, password }: URL): Record<string, string> {
  if (!username && !password) return { "user-agent": USER_AGENT };
  const credentials = Buffer.from(percentDecoded(`${username}:${password}`)).toString("base64");
  return { "user-agent": USER_AGENT, authorization: `Basic ${credentials}` };
}

export const systemNetwork: Network = async ({ method, url, headers, body }, timeoutMs, beforeWriting) => {
  const deadline = performance.now() + timeoutMs;
  const address = new URL(url);
  const { origin, pathname, search } = address;
  const agent = await agentFor(address.protocol);
  return new Promise((resolve, reject) => {
    const response: NetworkResponse = { status: 0, headers: {}, body: "" };
    const chunks: Buffer[] = [];
    let bytes = 0;
    let abort: ((reason: Error) => void) | undefined;
    let timedOut = false;
    const timeout = (): Error => new Error(`no answer within ${timeoutMs} ms`);
    const timer = setTimeout(
      () => {
        timedOut = true;
        abort?.(timeout());
        reject(timeout());
      },
      Math.max(0, Math.ceil(deadline - performance.now())),
    );
    // Callbacks cost half of what `request` does, which builds a stream for every answer.
    agent.dispatch(
      { origin, path: pathname + search, method, headers: { ...usualHeaders(address), ...headers }, body },
      {
        onRequestStart(controller) {
          abort = (reason) => controller.abort(reason);
          try {
            beforeWriting?.();
            // A late request must never leave. A process that wakes from a freeze gets here before its timers run.
            if (timedOut || performance.now() >= deadline) throw timeout();
          } catch (error) {
            abort(error as Error);
          }
        },
        onResponseStart(_controller, status, responseHeaders) {
          response.status = status;
          response.headers = responseHeaders;
        },
        onResponseData(controller, chunk) {
          chunks.push(chunk);
          bytes += chunk.length;
          paceAnswer(origin, controller, bytes);
        },
        onResponseEnd(controller) {
          endAnswer(origin, controller);
          clearTimeout(timer);
          response.body = Buffer.concat(chunks.splice(0)).toString();
          resolve(response);
        },
        onResponseError(controller, error) {
          endAnswer(origin, controller);
          clearTimeout(timer);
          reject(error);
        },
      },
    );
  });
};
