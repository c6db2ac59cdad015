import { MINUTE, SECOND } from "../../../../platform/time.ts";
import {
  browserGet,
  buildSimulator,
  json,
  type OptionsWithQuirks,
  type PayOptions,
  type PayResult,
  type Simulator,
  type SimulatorDefinition,
} from "../../../simulator-kit/index.ts";
import { isSigned, routes } from "./routes.ts";
import { addLink, type IkhokhaQuirks, type Link, newState, type State, signatureOf, USUAL_QUIRKS } from "./state.ts";

export type { IkhokhaQuirks };

/**
 * iKhokha's payment links, with state and in its wire format. A payment's reference is its link's id. Money is
 * always rand and never slow, and there are no refunds or disputes, since the API shows none.
 * @example const simulator = ikhokhaSimulator({ quirks: { unpaidStatus: "PENDING" } }); await simulator.listen();
 */
export function ikhokhaSimulator(
  options: OptionsWithQuirks<IkhokhaQuirks> = {},
): Simulator & { quirks: IkhokhaQuirks } {
  const quirks = { ...USUAL_QUIRKS, ...options.quirks };
  const simulator = buildSimulator(options, (world) => define(newState(world, quirks)));
  return Object.assign(simulator, { quirks });
}

function define(state: State): SimulatorDefinition {
  const { world, links, quirks, appId, appSecret } = state;
  const currency = "ZAR";
  return {
    provider: "ikhokha",
    label: "iKhokha",
    currency,
    settings: () => ({ appId, appSecret, mode: world.mode, ...(quirks.signsQuery && { signsQuery: true }) }),
    routes: routes(state),
    authorized: (call) => isSigned(state, call),
    // Bad input is reported to come back as a 500.
    failure: ({ status, message }) => json({ message }, status === 400 ? 500 : status),
    // The real schedule is not published, so this one gives up soon.
    webhooks: { retryDelaysMs: [MINUTE, 5 * MINUTE], timeoutMs: 10 * SECOND },
    payPage(id) {
      const link = links.get(id);
      if (!link) return null;
      const { description, amount: amountMinor, paidAt, urls } = link;
      const page = { description, amountMinor, currency, payable: paidAt === null, backUrl: urls?.cancelUrl ?? null };
      return { ...page, pay: (options) => pay(state, link, options) };
    },
    pay: (attemptId, options) => pay(state, links.by("reference", attemptId).findLast(isUnpaid), options),
    payElsewhere({ amountMinor: amount, attemptId }) {
      const description = attemptId ?? "Invoice";
      return addLink(state, { reference: attemptId ?? null, amount, description, urls: null, paidAt: world.now() }).id;
    },
    books: () =>
      links.all().flatMap(({ id, reference: attemptId, amount: amountMinor, paidAt }) => {
        if (paidAt === null) return [];
        return { reference: id, attemptId, amountMinor, currency, paidAt, feeMinor: null, refunds: [], disputes: [] };
      }),
  };
}

function isUnpaid({ paidAt }: Link): boolean {
  return paidAt === null;
}

function pay(state: State, link: Link | undefined, { outcome, amountMinor }: PayOptions = {}): PayResult | null {
  if (!link?.urls || !isUnpaid(link)) return null;
  const { id, reference, urls } = link;
  const paid = outcome !== "declined";
  if (paid) state.links.update(id, { paidAt: state.world.now(), amount: amountMinor ?? link.amount });

  const status = paid ? "SUCCESS" : "FAILURE";
  const fields = { paylinkID: id, status, externalTransactionID: reference, responseCode: "00" };
  const signature = signatureOf(state, new URL(urls.callbackUrl).pathname + JSON.stringify(fields));
  const headers = { "ik-appid": state.appId, "ik-sign": signature };
  const body = JSON.stringify(state.quirks.callbackText ? { ...fields, text: null } : fields);
  state.world.raise({ type: status, attemptId: reference, url: urls.callbackUrl, sign: () => ({ headers, body }) });
  const browserReturn = browserGet(paid ? urls.successPageUrl : urls.failurePageUrl);
  return { paymentReference: paid ? id : null, browserReturn };
}
