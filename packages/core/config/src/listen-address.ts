import { BlockList, isIP } from "node:net";
import { FeedError, type FeedSection } from "@kova-feed/protocol";

const DEFAULT_ADDRESS = "127.0.0.1:8080";
const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

export function isLoopback(host: string): boolean {
  const bare = host.replace(/^\[|\]$/g, "").toLowerCase();
  return bare === "localhost" || (isIP(bare) > 0 && loopback.check(bare, isIP(bare) === 6 ? "ipv6" : "ipv4"));
}

export function hostAndPort(address: string): { host: string; port: number } {
  const colon = address.lastIndexOf(":");
  return { host: address.slice(0, colon).replace(/^\[|\]$/g, ""), port: Number(address.slice(colon + 1)) };
}

/** Throws where the feed would be open to the network. */
export function listenAddressOf({ http: { address = DEFAULT_ADDRESS, token } = {} }: FeedSection): string {
  if (token || isLoopback(hostAndPort(address).host)) return address;
  const fix = "Set token in [feed.http] or as KOVA_FEED_HTTP_TOKEN, or bind 127.0.0.1.";
  throw new FeedError("BAD_CONFIG", `${address} would serve every record to the network, with no token.`, fix);
}
