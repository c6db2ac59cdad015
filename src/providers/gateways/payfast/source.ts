import { BlockList, isIP } from "node:net";
import type { Delivery, Refusal } from "../../contract/messages.ts";
import type { SourceCheckSettings } from "./settings.ts";

const PUBLISHED_RANGES = [
  "197.97.145.144/28",
  "41.74.179.192/27",
  "102.216.36.0/28",
  "102.216.36.128/28",
  "144.126.193.139",
];

/** Gives null for a delivery whose sender is allowed. */
export type SourceCheck = (delivery: Delivery) => Refusal | null;

function family(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}

function matcher(ranges: string[]): (address: string) => boolean {
  const list = new BlockList();
  for (const range of ranges) {
    const [address = "", prefix] = range.split("/");
    if (prefix === undefined) list.addAddress(address, family(address));
    else list.addSubnet(address, Number(prefix), family(address));
  }
  return (address) => isIP(address) !== 0 && list.check(address, family(address));
}

/** Some load balancers add the sender's port. */
function withoutPort(hop: string): string {
  return hop.replace(/^([\d.]+):\d+$|^\[(.+)\](?::\d+)?$/, "$1$2");
}

export function sourceCheck({ addresses = PUBLISHED_RANGES, trustedProxies = [] }: SourceCheckSettings): SourceCheck {
  const isPayfast = matcher(addresses);
  const isProxy = matcher(trustedProxies);
  const refuse = (detail: string): Refusal => ({ refused: "wrong_source", detail });
  return ({ peerAddress, header }) => {
    if (!peerAddress)
      return refuse("This host doesn't tell the sender's address. Remove sourceCheck from the account.");
    const forwarded = (header("x-forwarded-for") ?? "").split(",").map((hop) => withoutPort(hop.trim()));
    // Each proxy appends its own peer. Entries before the last untrusted hop could be forged.
    const sender = [...forwarded, peerAddress].findLast((hop) => !isProxy(hop)) ?? "";
    if (isPayfast(sender)) return null;
    if (isIP(sender) === 0) {
      return refuse("A trusted proxy gave no sender's address. Have it append that to X-Forwarded-For.");
    }
    return refuse(
      `A correctly signed notification came from ${sender}. If that is your proxy, add it to ` +
        "sourceCheck.trustedProxies; if it is a new address of PayFast's, list it in sourceCheck.addresses.",
    );
  };
}
