import type { Settings } from "@kova-feed/config";
import type { Broker } from "@kova-feed/log";
import { Store } from "@kova-feed/log";
import { FeedError, type Logger } from "@kova-feed/protocol";
import { ClusterBroker } from "./cluster/cluster-broker.ts";
import { Node } from "./cluster/node.ts";
import { type ClientOptions, HttpClient } from "./http-client.ts";
import type { Transport } from "./http-transport.ts";
import { loadSdk } from "./sdk.ts";
import { TcpBroker } from "./tcp-broker.ts";
import { TcpConnections } from "./tcp-connections.ts";

const DEFAULT_TCP_PORT = "8090";
const DEFAULT_HTTP_PORT = "3000";
const BOTH_FIXES =
  'Set feed.address to Iggy\'s HTTP API, as in "http://127.0.0.1:3000", or install the apache-iggy package to use TCP.';

type Urls = [URL, ...URL[]];

/** An `http:` or `https:` URL, or a `tcp:` one for a bare host and port. */
function parseAddress(address: string): URL {
  const isHttp = /^https?:\/\//i.test(address);
  const text = isHttp ? address : `tcp://${address}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && !url.username && !url.password && (isHttp || (url.port && !url.pathname))) return url;
  const fix = 'It must be "http(s)://host:port" or "host:port", or a list of them, with the login in its own keys.';
  throw new FeedError("BAD_CONFIG", "feed.address is not valid.", fix);
}

export function parseAddresses(addresses: readonly string[]): Urls {
  const urls = addresses.map(parseAddress) as Urls;
  if (urls.every(({ protocol }) => protocol === urls[0].protocol)) return urls;
  const fix = 'Write every node the same way: all with "http://", all with "https://", or all as "host:port".';
  throw new FeedError("BAD_CONFIG", "feed.address mixes schemes.", fix);
}

function overHttp(
  urls: Urls,
  { credentials, stream }: Settings,
  optionsFor: (url: URL) => ClientOptions = () => ({}),
): Broker {
  return new ClusterBroker(
    urls,
    stream,
    (url) => new Node(url, new HttpClient(url, credentials, optionsFor(url)), stream),
  );
}

/** Over HTTP, with the requests handed to a transport in place of the network. */
export function brokerOver(transportTo: (url: URL) => Transport, settings: Settings): Broker {
  return overHttp(parseAddresses(settings.addresses), settings, (url) => ({ transport: transportTo(url) }));
}

/** Picks the transport. Nothing is contacted until the first call. */
async function openBroker(settings: Settings, logger: Logger): Promise<Broker> {
  const urls = parseAddresses(settings.addresses);
  if (urls[0].protocol !== "tcp:") return overHttp(urls, settings);
  const sdk = await loadSdk();
  if (sdk) return new TcpBroker(sdk, new TcpConnections(sdk, urls, settings.credentials), settings.stream, logger);
  const other = urls.find(({ port }) => port !== DEFAULT_TCP_PORT);
  if (other)
    throw new FeedError("BAD_CONFIG", `${other.host} is a TCP address, and Iggy's SDK is not installed.`, BOTH_FIXES);
  const guessed = urls.map(({ hostname }) => new URL(`http://${hostname}:${DEFAULT_HTTP_PORT}`)) as Urls;
  const [given, used] = [urls, guessed].map((each) => each.map(({ host }) => host).join(", "));
  logger.info({}, `Iggy's SDK is not installed, so ${given} is reached over HTTP at ${used}.`);
  const guessFix = `That port stands for ${given}, since Iggy's SDK is not installed. Is Iggy running? ${BOTH_FIXES}`;
  return overHttp(guessed, settings, () => ({ guessFix }));
}

/** A feed's topics on the Iggy that the settings name. */
export async function openStore(settings: Settings, logger: Logger): Promise<Store> {
  return new Store(await openBroker(settings, logger), settings, logger);
}
