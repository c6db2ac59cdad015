import { unescape as percentDecode } from "node:querystring";
import { TrieRouter } from "hono/router/trie-router";
import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import type { Failure, SimulatorDefinition } from "./definition.ts";
import { KeyStore } from "./idempotency.ts";
import { payPageRoutes } from "./pay-page.ts";
import type { ApiCall, ApiFault } from "./simulator.ts";
import { addToLog } from "./timeline.ts";
import { BadInput, type Call, Refused, type Route, unixSeconds } from "./wire.ts";
import type { RunningWorld } from "./world.ts";

/** How `handle` rejects where a fault cuts the connection. */
export class ConnectionCut extends Error {
  readonly code = "ECONNRESET";

  constructor() {
    super("the simulated provider cut the connection");
  }
}

/** Takes a request through faults, the rate limit, credentials and idempotency keys to its route. */
export class Api {
  readonly calls: ApiCall[] = [];
  readonly #router = new TrieRouter<Route>();
  readonly #keys: KeyStore | undefined;
  readonly #world: RunningWorld;
  readonly #definition: SimulatorDefinition;
  #rate = { second: 0, count: 0 };

  constructor(world: RunningWorld, definition: SimulatorDefinition) {
    this.#world = world;
    this.#definition = definition;
    this.#keys = definition.keys && new KeyStore(definition.keys);
    const pages = payPageRoutes(definition.label, (token) => definition.payPage(token));
    for (const route of [...definition.routes, ...pages]) this.#router.add(route.method, route.path, route);
  }

  async handle(request: NetworkRequest): Promise<NetworkResponse> {
    const { call, route } = this.#match(request);
    if (!route) return this.#fail(call, 404, `Unrecognized request URL (${call.method}: ${call.path}).`);
    if (route.kind === "page") return this.#world.act(() => this.#run(route, call).response);

    const kind = typeof route.kind === "function" ? route.kind(call) : route.kind;
    const logged = { at: this.#world.now(), method: call.method, path: call.path, kind };
    addToLog(this.calls, logged);
    const overLimit = this.#countCall(logged);
    const asked = this.#world.faults.api(logged);
    const fault = asked instanceof Promise ? await (this.#keys?.holdDuring(call, asked) ?? asked) : asked;
    if (fault === "unreachable") throw new ConnectionCut();
    const response = this.#world.act(
      () => this.#turnAway(route, call, overLimit ? "throttled" : fault) ?? this.#serve(route, call, fault),
    );
    if (fault === "lost_reply") throw new ConnectionCut();
    return { ...response, headers: { ...this.#definition.responseHeaders?.(call), ...response.headers } };
  }

  #match({ method, url, headers = {}, body = "" }: NetworkRequest): { call: Call; route: Route | undefined } {
    const { pathname: path, search } = new URL(url, this.#world.url);
    const call: Call = { method, path, params: {}, query: search.slice(1), headers: {}, body };
    for (const name in headers) call.headers[name.toLowerCase()] = headers[name];
    const [route, params = {}] = this.#router.match(method, path)[0][0] ?? [];
    for (const [name, value] of Object.entries(params)) call.params[name] = percentDecode(String(value));
    return { call, route };
  }

  /** Whether this call is one too many for its second. */
  #countCall({ at }: ApiCall): boolean {
    if (this.#rate.second !== unixSeconds(at)) this.#rate = { second: unixSeconds(at), count: 0 };
    return ++this.#rate.count > this.#world.faults.requestsPerSecond;
  }

  #turnAway(route: Route, call: Call, fault: ApiFault | undefined): NetworkResponse | undefined {
    if (fault === "error") return this.#fail(call, 503, "The service is unavailable. Try again later.");
    if (fault === "throttled") {
      const response = this.#fail(call, 429, "Too many requests. Try again in a second.");
      return { ...response, headers: { "retry-after": "1", ...response.headers } };
    }
    if (fault === "malformed") return this.#fail(call, 400, "A required field was not provided.");
    const { authorized } = this.#definition;
    const admitted = (): boolean =>
      typeof authorized === "string" ? call.headers.authorization === authorized : authorized(call);
    if (fault !== "unauthorized" && (route.open || admitted())) return undefined;
    return this.#fail(call, 401, "The credentials are not valid.");
  }

  #serve(route: Route, call: Call, fault: ApiFault | undefined): NetworkResponse {
    const recalled = this.#keys?.recall(call, this.#world.now());
    const ran = recalled ? { response: recalled, acted: false } : this.#run(route, call);
    const response =
      fault === "error_after" ? this.#fail(call, 500, "Something went wrong on our side.") : ran.response;
    if (ran.acted) this.#keys?.keep(call, response, this.#world.now());
    return response;
  }

  #run(route: Route, call: Call): { response: NetworkResponse; acted: boolean } {
    try {
      return { response: route.answer(call), acted: true };
    } catch (error) {
      if (error instanceof Refused) return { response: error.response, acted: true };
      if (error instanceof BadInput)
        return { response: this.#fail(call, 400, error.message, error.field), acted: false };
      throw error;
    }
  }

  #fail(call: Call, status: Failure["status"], message: string, field?: string): NetworkResponse {
    return this.#definition.failure({ status, message, field }, call);
  }
}
