import { z } from "zod";
import type { Query } from "../../contract/adapter.ts";
import { ProviderError, readAnswer } from "../../contract/provider-error.ts";
import type { Snapshot } from "../../contract/snapshot.ts";
import type { Api, Operation } from "./api.ts";
import * as objects from "./objects.ts";
import { hasCardRefunds, requestSnapshot } from "./requests.ts";
import { chargeSnapshot, consentSnapshot } from "./transactions.ts";

// One wrong field fails a whole document, so that of the ordinary look-up names nothing of saved cards.
const ANY_NODE = {
  query: `query AnyNode($id: ID!) { node(id: $id) { __typename
    ... on PaymentInitiationRequest { ${objects.REQUEST} }
    ... on Refund { paymentInitiationRequest { id } } } }`,
  data: z.object({ node: z.looseObject(objects.typed.shape).nullable() }),
};

function nodeQuery<Node>(type: string, fields: string, node: z.ZodType<Node>): Operation<{ node: Node | null }> {
  const query = `query Read${type}($id: ID!) { node(id: $id) { ... on ${type} { ${fields} } } }`;
  return { query, data: z.object({ node: node.nullable() }) };
}

const CONSENT = nodeQuery("PaymentConsentRequest", objects.CONSENT, objects.consent);
const TRANSACTION = nodeQuery("PaymentTransaction", objects.TRANSACTION, objects.transaction);

const REQUESTS = {
  query: `query RequestsByReference($reference: String!) { client {
    rows: paymentInitiationRequests(filter: { externalReference: { eq: $reference } }) {
      edges { node { ${objects.REQUEST} } } } } }`,
  data: z.object({ client: z.object({ rows: z.object({ edges: objects.edges(objects.request) }) }) }),
};

const TRANSACTIONS = {
  query: `query TransactionsByReference($references: [String]) { client {
    rows: transactions(filter: { externalReference: { in: $references } }) {
      edges { node { ${objects.TRANSACTION} } } } } }`,
  data: z.object({ client: z.object({ rows: z.object({ edges: objects.edges(objects.transaction) }) }) }),
};

const refundLink = z.object({ paymentInitiationRequest: objects.link.nullable() });

/** What a look-up carries from one object to the next. */
interface Search {
  api: Api;
  query: Query;
  /** The transaction that led here, with its refunds. */
  via?: objects.Transaction;
}

/** One call for a page or a charge that we know. An id of anything else is followed to the payment that it is part of. */
export async function lookUp(api: Api, query: Query): Promise<Snapshot | null> {
  const search = { api, query };
  const { attempt } = query;
  const id = query.paymentReference ?? query.checkoutId ?? attempt?.checkoutId;
  if (attempt?.details.consent === true && id && id === attempt.checkoutId) return byConsent(api, id);
  const chargeId = attempt?.kind === "card" ? attempt.details.transactionId : undefined;
  if (typeof chargeId === "string" && (id ?? chargeId) === chargeId) return byTransaction(search, chargeId);
  if (id) return byId(search, id);

  const reference = query.attemptId ?? attempt?.id;
  if (!reference) return null;
  const hosted = attempt?.kind === "card" ? null : await byRequestReference(search, reference);
  if (hosted || !(api.account.savedCards || attempt?.kind === "card")) return hosted;
  const snapshots: (Snapshot | null)[] = [];
  for (const row of await findTransactions(api, [reference])) {
    if (!objects.isRefund(row)) snapshots.push(await ofCharge(search, row));
  }
  return merge(snapshots);
}

export async function readConsent(api: Api, id: string): Promise<objects.Consent | null> {
  return (await api.call(CONSENT, { id })).node;
}

/** The transactions that may be a request's charge or its refunds. */
export function relatedTransactions(api: Api, requests: objects.Request[]): Promise<objects.Transaction[]> {
  return findTransactions(
    api,
    requests.flatMap(({ id, externalReference }) => (externalReference ? [id, externalReference] : [id])),
  );
}

async function findTransactions(api: Api, references: string[]): Promise<objects.Transaction[]> {
  const { client } = await api.call(TRANSACTIONS, { references });
  return client.rows.edges.filter(({ externalReference }) => references.includes(externalReference ?? ""));
}

async function byId(search: Search, id: string): Promise<Snapshot | null> {
  const { node } = await search.api.call(ANY_NODE, { id });
  if (!node) return null;
  if (node.__typename === "PaymentInitiationRequest") return ofRequest(search, readAnswer(objects.request, node));
  if (node.__typename === "PaymentConsentRequest") return byConsent(search.api, id);
  if (node.__typename.endsWith("Transaction")) return byTransaction(search, id);
  if (node.__typename !== "Refund") throw new ProviderError("rejected", `${id} is a ${node.__typename}, not a payment`);
  const request = readAnswer(refundLink, node).paymentInitiationRequest;
  return request && byId(search, request.id);
}

async function byConsent(api: Api, id: string): Promise<Snapshot | null> {
  const consent = await readConsent(api, id);
  return consent && consentSnapshot(consent);
}

async function byTransaction(search: Search, id: string): Promise<Snapshot | null> {
  const read = async (each: string): Promise<objects.Transaction | null> =>
    (await search.api.call(TRANSACTION, { id: each })).node;
  const row = await read(id);
  if (!row || !objects.isRefund(row)) return row && ofCharge(search, row);
  const charge = row.originalTransaction && (await read(row.originalTransaction.id));
  if (!charge) throw new ProviderError("unavailable", `Stitch names no payment for refund ${id}`);
  const others = (charge.refunds ?? []).filter((refund) => refund.id !== id);
  return ofCharge(search, { ...charge, refunds: [...others, row] });
}

/** A charge made on a page belongs to that page, or its money would count twice. */
async function ofCharge(search: Search, charge: objects.Transaction): Promise<Snapshot | null> {
  const { paymentInitiationRequest: request, paymentConsentRequest: consent, externalReference } = charge;
  if (request) return byId({ ...search, via: charge }, request.id);
  if (consent) {
    const isFirst = externalReference === null || externalReference === consent.externalReference;
    const page = isFirst ? await readConsent(search.api, consent.id) : null;
    const isOfPage = page?.consentDetails?.authorizationTransaction?.id === charge.id;
    return page && isOfPage ? consentSnapshot(page) : chargeSnapshot(charge);
  }
  return (externalReference && (await byRequestReference(search, externalReference))) || chargeSnapshot(charge);
}

async function byRequestReference(search: Search, reference: string): Promise<Snapshot | null> {
  const { client } = await search.api.call(REQUESTS, { reference });
  const snapshots: Snapshot[] = [];
  for (const request of client.rows.edges) {
    if (request.externalReference === reference) snapshots.push(await ofRequest(search, request));
  }
  return merge(snapshots);
}

async function ofRequest({ api, query, via }: Search, request: objects.Request): Promise<Snapshot> {
  let transactions = via && [via];
  if (!via && query.thorough && hasCardRefunds(request)) transactions = await relatedTransactions(api, [request]);
  return requestSnapshot(api.account, request, { known: query.attempt?.details, transactions });
}

const STATE_PRECEDENCE: Snapshot["state"][] = ["succeeded", "processing", "open", "failed", "closed"];

/** Stitch lets several objects share a reference. All their money counts, and the state is the first in that order. */
function merge(found: (Snapshot | null)[]): Snapshot | null {
  const snapshots = found
    .filter((snapshot) => snapshot !== null)
    .sort((one, other) => STATE_PRECEDENCE.indexOf(one.state) - STATE_PRECEDENCE.indexOf(other.state));
  const [first] = snapshots;
  if (!first) return null;
  const payments = new Map(snapshots.flatMap((each) => each.payments).map((payment) => [payment.reference, payment]));
  return { ...first, payments: [...payments.values()], oddities: snapshots.flatMap(({ oddities = [] }) => oddities) };
}
