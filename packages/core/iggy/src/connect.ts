import type { Settings } from "@kova-feed/config";
import type { Broker } from "@kova-feed/log";
import { Store } from "@kova-feed/log";
import { FeedError, type Logger } from "@kova-feed/protocol";
import { HttpBroker } from "./http-broker.ts";
import { HttpClient } from "./http-client.ts";
import type { Transport } from "./http-transport.ts";
import { loadSdk } from "./sdk.ts";
import { TcpBroker } from "./tcp-broker.ts";
import { TcpConnections } from "./tcp-connections.ts";

const DEFAULT_TCP_PORT = "8090";
const DEFAULT_HTTP_PORT = "3000";
const BOTH_FIXES =
  'Set feed.address to Iggy\'s HTTP API, as in "http://127.0.0.1:3000", or install the apache-iggy package to use TCP.';

/** An `http:` or `https:` URL, or a `tcp:` one for a bare host and port. */
export function parseAddress(address: string): URL {
  const isHttp = /^https?:\/\//i.test(address);
  const text = isHttp ? address : `tcp://${address}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && !url.username && !url.password && (isHttp || (url.port && !url.pathname))) return url;
  const fix = 'It must be "http(s)://host:port" or "host:port", with the login in its own keys.';
  throw new FeedError("BAD_CONFIG", "feed.address is not valid.", fix);
}

/** Over HTTP, with the requests handed to `transport` in place of the network. */
export function brokerOver(transport: Transport, { address, credentials, stream }: Settings): Broker {
  return new HttpBroker(new HttpClient(parseAddress(address), credentials, { transport }), stream);
}

/** Picks the transport. Nothing is contacted until the first call. */
async function openBroker({ address, credentials, stream }: Settings, logger: Logger): Promise<Broker> {
  const url = parseAddress(address);
  if (url.protocol !== "tcp:") return new HttpBroker(new HttpClient(url, credentials), stream);
  const sdk = await loadSdk();
  if (sdk) return new TcpBroker(sdk, new TcpConnections(sdk, url, credentials), stream, logger);
  if (url.port !== DEFAULT_TCP_PORT) {
    throw new FeedError("BAD_CONFIG", `${url.host} is a TCP address, and Iggy's SDK is not installed.`, BOTH_FIXES);
  }
  const guessed = new URL(`http://${url.hostname}:${DEFAULT_HTTP_PORT}`);
  logger.info({}, `Iggy's SDK is not installed, so ${url.host} is reached over HTTP at ${guessed.host}.`);
  const fix = `That port stands for ${url.host}, since Iggy's SDK is not installed. Is Iggy running? ${BOTH_FIXES}`;
  return new HttpBroker(new HttpClient(guessed, credentials, { guessFix: fix }), stream);
}

/** A feed's topics on the Iggy that the settings name. */
export async function openStore(settings: Settings, logger: Logger): Promise<Store> {
  return new Store(await openBroker(settings, logger), settings, logger);
}
