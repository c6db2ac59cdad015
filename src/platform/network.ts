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
 * and rejects when no whole answer came within `timeoutMs`.
 */
export type Network = (request: NetworkRequest, timeoutMs: number) => Promise<NetworkResponse>;

/** Above the largest page that a provider lists, and far below what would hurt the process. */
const RESPONSE_BYTES_MAX = 32 * 1024 * 1024;

const agent = new Agent({ maxResponseSize: RESPONSE_BYTES_MAX });

export const systemNetwork: Network = ({ method, url, headers, body }, timeoutMs) =>
  new Promise((resolve, reject) => {
    const { origin, pathname, search } = new URL(url);
    const response: NetworkResponse = { status: 0, headers: {}, body: "" };
    const chunks: Buffer[] = [];
    let abort: ((reason: Error) => void) | undefined;
    let timeout: Error | undefined;
    const timer = setTimeout(() => {
      timeout = new Error(`no answer within ${timeoutMs} ms`);
      abort?.(timeout);
      reject(timeout);
    }, timeoutMs);
    // Callbacks cost half of what `request` does, which builds a stream for every answer.
    agent.dispatch(
      { origin, path: pathname + search, method, headers, body },
      {
        onRequestStart(controller) {
          // A request still connecting at its deadline must never leave: its caller has moved on.
          if (timeout) controller.abort(timeout);
          abort = (reason) => controller.abort(reason);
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
