import { createHmac } from "node:crypto";
import type { Instant } from "../../../../platform/time.ts";
import type { Table, World } from "../../../simulator-kit/index.ts";

/** What iKhokha does not publish, and so may do either way. They can be flipped at any time. */
export interface IkhokhaQuirks {
  /** The status of a link that is not paid. */
  unpaidStatus: string;
  /** The HTTP status for a link that doesn't exist. */
  missingStatus: 400 | 404 | 500;
  /** What a second link under one `externalTransactionID` meets. A refusal comes with HTTP 200. */
  repeatedReference: "second_link" | "refused";
  /** Whether the status call by reference expects its query to be signed. */
  signsQuery: boolean;
  /** Whether callbacks carry a `text` member, which is left out of the signature. */
  callbackText: boolean;
  returnsDescription: boolean;
  /** Whether history comes under `data`, and not as a bare array. */
  wrapsHistory: boolean;
  includesEndDate: boolean;
}

export const USUAL_QUIRKS: IkhokhaQuirks = {
  unpaidStatus: "UNPAID",
  missingStatus: 404,
  repeatedReference: "second_link",
  signsQuery: false,
  callbackText: false,
  returnsDescription: true,
  wrapsHistory: false,
  includesEndDate: true,
};

export interface Link {
  id: string;
  reference: string | null;
  amount: number;
  description: string;
  /** Null for a link that was made in iKhokha's app. */
  urls: { callbackUrl: string; successPageUrl: string; failurePageUrl: string; cancelUrl?: string } | null;
  createdAt: Instant;
  paidAt: Instant | null;
}

export interface State {
  world: World;
  quirks: IkhokhaQuirks;
  appId: string;
  appSecret: string;
  links: Table<Link, "reference">;
}

export function newState(world: World, quirks: IkhokhaQuirks): State {
  const links = world.table<Link, "reference">({ reference: (link) => link.reference });
  return { world, quirks, links, appId: `IK${world.random(30).toUpperCase()}`, appSecret: world.random(32) };
}

export function addLink({ world, links }: State, facts: Omit<Link, "id" | "createdAt">): Link {
  return links.put({ ...facts, id: world.random(15), createdAt: world.now() });
}

const ESCAPES: Record<string, string> = { "\\": "\\\\", '"': '\\"', "'": "\\'", "\0": "\\0" };

export function signatureOf({ appSecret }: State, text: string): string {
  const escaped = Array.from(text, (character) => ESCAPES[character] ?? character).join("");
  return createHmac("sha256", appSecret).update(escaped).digest("hex");
}
