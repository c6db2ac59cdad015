import { isLoopback } from "../../edges/config/addresses.ts";
import { ERROR_STATUS, messageOf, PaidonceError } from "../../platform/errors.ts";
import type { NetworkRequest, NetworkResponse } from "../../platform/network.ts";
import { parseJson } from "../../providers/contract/provider-error.ts";
import { json } from "../../providers/simulator-kit/wire.ts";
import type { Actions } from "./actions.ts";

/** Answers one request to the control API. `overview` is what its root gives. */
export async function control(
  simulators: Map<string, Actions>,
  overview: object,
  { method, url, headers = {}, body }: NetworkRequest,
): Promise<NetworkResponse> {
  const refuse = (status: number, error: string): NetworkResponse => json({ error }, status);
  // A web page that the developer has open could otherwise choose where webhooks are posted.
  const host = `http://${headers.host}`;
  if (headers.origin || !URL.canParse(host) || !isLoopback(host)) {
    return refuse(403, "The control API is for programs on this machine, and not for web pages.");
  }
  const [provider = "", ...name] = new URL(url).pathname.split("/").filter(Boolean);
  if (!provider && method === "GET") return json(overview);
  const actions = simulators.get(provider);
  if (!actions) return refuse(404, `Start the path with one of: ${[...simulators.keys()].join(", ")}.`);
  const action = actions[`${method} ${name.join("/")}`];
  if (!action) return refuse(404, `${provider} takes: ${Object.keys(actions).join(", ")}.`);
  const given = parseJson(body || "{}");
  if (given === undefined) return refuse(400, "The body must be JSON.");
  try {
    return json(await action(given));
  } catch (error) {
    return refuse(error instanceof PaidonceError ? ERROR_STATUS[error.code] : 409, messageOf(error));
  }
}
