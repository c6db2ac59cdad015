import type { Details, DisputeStatus, Mode, RefundStatus } from "./snapshot.ts";

/** What to look up. Any one id is enough; give all that are at hand. */
export interface Subject {
  attemptId?: string;
  checkoutId?: string;
  paymentReference?: string;
  /** For `Adapter.purchases` to look up, in place of all the above. */
  purchase?: PurchaseSubject;
}

/** Which purchases to look up. Give a reference, customers, or both. */
export interface PurchaseSubject {
  reference?: string;
  /** For a store that is asked by customer. For a transfer, everyone on both sides. */
  customerIds?: string[];
  /** A transaction that is said to be paid, or refunded. It is looked up again until a snapshot confirms that. */
  transaction?: { id: string; refunded?: boolean };
  /** Whatever else the look-up needs, such as the environment or the kind of product. */
  hints?: Details;
}

/** What a message or a list says has happened. It is looked up again until a snapshot confirms it. */
export type Claim =
  | { kind: "payment"; reference?: string }
  /** A try that failed. The engine answers with a thorough look-up, since a later success can hide it. */
  | { kind: "decline"; reference?: string }
  | { kind: "refund"; reference?: string; status?: RefundStatus }
  | { kind: "dispute"; reference?: string; status?: DisputeStatus };

/** One webhook request, untouched. */
export interface Delivery {
  body: Buffer;
  /** Takes a lower-case name. */
  header(name: string): string | undefined;
  /** The webhook address as configured, which a proxy can't have rewritten. */
  url: string;
  /** The address of the direct peer, where the host tells us. */
  peerAddress: string | undefined;
  now: number;
}

/** A verified delivery. It says what to look up, and changes no state by itself. */
export interface Message {
  /** The provider's name for the kind of event. */
  type: string;
  /** The same for every copy of one message: the provider's event id, or else a hash of the body. */
  key: string;
  /** True only if `key` is an event id under the signature, so that a repeat is certainly the same event. */
  keyIsSigned: boolean;
  /** Left out for a purchase, whose own environment decides. */
  mode?: Mode;
  /** Null for a message about nothing that we follow. */
  subject: Subject | null;
  claim?: Claim;
  /** Says what is wrong with a body that verified but can't be understood. It is kept, with a case. */
  problem?: string;
}

/** Why a delivery did not verify. Refusals are counted by it. */
export type RefusalReason = "missing_signature" | "bad_signature" | "stale_timestamp" | "wrong_source" | "malformed";

/** What `verify` gives for a delivery that is not to be stored. */
export interface Refusal {
  refused: RefusalReason;
  /** Names the header or field at fault, and the remedy. */
  detail: string;
}

/** One payment, refund or dispute in the provider's lists. */
export interface Activity {
  /** For a payment, with the attempt id that it carries. For the others, with their payment's reference or attempt id. */
  subject: Subject;
  claim: Claim & { reference: string };
  /** Where the list gives it, in ISO minor units, as a snapshot would. */
  amountMinor?: number;
}
