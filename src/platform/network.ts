import { Agent } from "undici";

/** One HTTP request, with its whole body. */
export interface NetworkRequest {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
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

const agent = new Agent({ maxResponseSize: RESPONSE_BYTES_MAX });

export const systemNetwork: Network = ({ method, url, headers, body }, timeoutMs, beforeWriting) =>
  new Promise((resolve, reject) => {
    const { origin, pathname, search } = new URL(url);
    const response: NetworkResponse = { status: 0, headers: {}, body: "" };
    const chunks: Buffer[] = [];
    let abort: ((reason: Error) => void) | undefined;
    const deadline = performance.now() + timeoutMs;
    let timedOut = false;
    const timeout = (): Error => new Error(`no answer within ${timeoutMs} ms`);
    const timer = setTimeout(() => {
      timedOut = true;
      abort?.(timeout());
      reject(timeout());
    }, timeoutMs);
    // Callbacks cost half of what `request` does, which builds a stream for every answer.
    agent.dispatch(
      { origin, path: pathname + search, method, headers, body },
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
        onResponseData(_controller, chunk) {
          chunks.push(chunk);
        },
        onResponseEnd() {
          clearTimeout(timer);
          response.body = Buffer.concat(chunks).toString();
          resolve(response);
        },
        onResponseError(_controller, error) {
          clearTimeout(timer);
          reject(error);
        },
      },
    );
  });
