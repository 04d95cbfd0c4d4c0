import type { Credentials } from "@kova-feed/config";
import { DEFAULT_TIMEOUT_MS, maxReplyBytes, type SendOptions } from "@kova-feed/log";
import { FeedError, isFeedError } from "@kova-feed/protocol";
import { AbortScope, clock, messageOf, sleep, WaitList } from "@kova-feed/runtime";
import { errorFor, loginRefused, replyTooLarge, SETTLED_AFTER_MS, unreachable } from "./refusals.ts";
import type { RawClient, Sdk, SdkClient } from "./sdk.ts";

const MAX_CONNECTIONS = 16;
const PING_TIMEOUT_MS = 2_000;
const LOGIN_TIMEOUT_MS = 5_000;
/** A server that is busy starting can also leave a login unanswered, but not this often in a row. */
const MUTE_LOGINS_FOR_MISMATCH = 3;
const MISMATCH_FIX =
  "If it is Iggy's TCP port, install the SDK made for that server's version, or set feed.address to its HTTP API.";
const CLUSTER_FIX =
  "If every node is up, set feed.address to their HTTP addresses. The SDK cannot send to a partition that a follower leads.";

interface Connection {
  raw: RawClient;
  client: SdkClient;
  /** Aborts, with a FeedError, when the connection can no longer be trusted. */
  broken: AbortController;
  readBytes: number;
  maxBytes: number;
}

export interface Call extends SendOptions {
  /** Completes "Iggy refused to …". */
  action: string;
  maxBytes?: number;
}

/**
 * SDK connections, one call at a time on each. The SDK's own reconnection is off: it has no timeouts,
 * and on 0.8 it would let a flush succeed after the restart that lost the send before it.
 */
export class TcpConnections {
  interruptions = 0;
  readonly #sdk: Sdk;
  /** The first is the one to connect to. The SDK goes on from there to the leader. */
  readonly #urls: [URL, ...URL[]];
  readonly #credentials: Credentials;
  readonly #open = new Set<Connection>();
  readonly #idle = new Set<Connection>();
  readonly #waiters = new WaitList();
  #muteLogins = 0;
  #metIggy = false;
  #closed = false;
  #brokeAtMs = -Infinity;

  constructor(sdk: Sdk, urls: readonly [URL, ...URL[]], credentials: Credentials) {
    this.#sdk = sdk;
    this.#urls = [...urls];
    this.#credentials = credentials;
  }

  get mayLag(): boolean {
    return this.#urls.length > 1 && clock.now() - this.#brokeAtMs < SETTLED_AFTER_MS;
  }

  get #url(): URL {
    return this.#urls[0];
  }

  async use<T>(call: Call, work: (client: SdkClient, raw: RawClient) => Promise<T>): Promise<T> {
    const connection = await this.#lend(call);
    try {
      call.permitted?.();
      return await this.#bounded(connection, call, () => work(connection.client, connection.raw));
    } finally {
      if (this.#open.has(connection)) this.#idle.add(connection);
      this.#waiters.wake();
    }
  }

  /** Whether that node answers a ping, which needs no login. */
  async answers(url: URL): Promise<boolean> {
    const probe = new TcpConnections(this.#sdk, [url], this.#credentials);
    try {
      const connection = probe.#connect();
      await probe.#bounded(connection, { action: "ping", timeoutMs: PING_TIMEOUT_MS }, () =>
        connection.client.system.ping(),
      );
      return true;
    } catch {
      return false;
    } finally {
      probe.close();
    }
  }

  close(): void {
    this.#closed = true;
    for (const connection of this.#open) this.#drop(connection, unreachable(this.#url.host, "the client is closed"));
  }

  async #lend({ signal, timeoutMs = DEFAULT_TIMEOUT_MS }: Call): Promise<Connection> {
    const deadlineMs = clock.now() + timeoutMs;
    while (!this.#closed && !signal?.aborted && clock.now() < deadlineMs) {
      const [idle] = this.#idle;
      if (idle && this.#idle.delete(idle)) return idle;
      if (this.#open.size < MAX_CONNECTIONS) return this.#connectToAny(signal);
      await this.#waiters.wait(signal, deadlineMs - clock.now());
    }
    throw unreachable(this.#url.host, "no connection was free");
  }

  async #connectToAny(signal: AbortSignal | undefined): Promise<Connection> {
    for (let left = this.#urls.length - 1; ; left--) {
      const url = this.#url;
      try {
        return await this.#logIn(this.#connect(), signal);
      } catch (error) {
        if (url === this.#url) this.#urls.push(this.#urls.shift() as URL);
        if (left === 0 || signal?.aborted || this.#closed || !isFeedError(error, "UNREACHABLE")) throw error;
      }
    }
  }

  #connect(): Connection {
    const raw = this.#sdk.getRawClient({
      transport: "TCP",
      options: {
        host: this.#url.hostname.replace(/^\[|\]$/g, ""),
        port: Number(this.#url.port),
        noDelay: true,
        // The SDK for 0.8 takes a full write buffer for a failure.
        writableHighWaterMark: 2 ** 30,
      },
      credentials: this.#credentials,
      reconnect: { enabled: false, interval: 0, maxRetries: 0 },
      maxResponseFrameSize: maxReplyBytes(1),
    });
    // Timeouts and the limit on replies need the socket before the first command, and SDK 0.11 no longer has one then.
    if (!raw.connection) {
      raw.destroy();
      const fix = "Install apache-iggy 0.8 to 0.10, or set feed.address to Iggy's HTTP API.";
      throw new FeedError("SDK_MISMATCH", "This version of Iggy's SDK is not supported.", fix);
    }
    const client = new this.#sdk.SimpleClient(raw);
    const connection = { raw, client, broken: new AbortController(), readBytes: 0, maxBytes: Infinity };
    this.#watchSocket(connection);
    // Without a listener the SDK's error event would end the process.
    raw.connection.on("error", () => this.#drop(connection, unreachable(this.#url.host, "the connection failed")));
    this.#open.add(connection);
    return connection;
  }

  /** In a cluster the SDK moves to the leader during the login, and the end of its first socket then means nothing. */
  #watchSocket(connection: Connection): void {
    const socket = connection.raw.getReadStream();
    const drop = (why: string) => {
      if (connection.raw.getReadStream() === socket) this.#drop(connection, unreachable(this.#url.host, why));
    };
    socket.prependListener("error", (error) => drop(messageOf(error)));
    socket.prependListener("close", () => drop("the connection was closed"));
    socket.prependListener("data", (chunk) => {
      connection.readBytes += chunk.length;
      if (connection.readBytes > connection.maxBytes) this.#drop(connection, replyTooLarge());
    });
  }

  async #logIn(connection: Connection, signal: AbortSignal | undefined): Promise<Connection> {
    let [accepted, hungUp] = [false, false];
    const first = connection.raw.getReadStream();
    first.once("connect", () => {
      accepted = true;
    });
    for (const event of ["end", "error"]) {
      first.once(event, () => {
        hungUp = connection.readBytes === 0;
      });
    }
    try {
      const call = { action: "log in", signal, timeoutMs: LOGIN_TIMEOUT_MS };
      await this.#bounded(connection, call, () => connection.raw.authenticate(this.#credentials));
      if (connection.raw.getReadStream() !== first) this.#watchSocket(connection);
      this.#metIggy = true;
      return connection;
    } catch (error) {
      this.#drop(connection, error);
      // How 0.8 refuses an unknown access token.
      if (isFeedError(error, "NOT_FOUND")) throw loginRefused(this.#url.host);
      if (this.#metIggy || signal?.aborted || isFeedError(error, "LOGIN_REFUSED")) throw error;
      // A proxy hangs up without a word for as long as the Iggy behind it is away. Another version stays silent.
      this.#muteLogins = accepted && !hungUp ? this.#muteLogins + 1 : 0;
      throw accepted ? this.#whyNoLogin(error) : error;
    }
  }

  #whyNoLogin(error: unknown): FeedError {
    const { host } = this.#url;
    if (this.#muteLogins < MUTE_LOGINS_FOR_MISMATCH && isFeedError(error, "UNREACHABLE")) {
      const reason = `${host} accepts connections but answers no login: Iggy is not up yet, or does not match the SDK.`;
      return new FeedError("UNREACHABLE", reason, MISMATCH_FIX);
    }
    const reason = `${host} accepts connections but does not understand the installed Iggy SDK.`;
    return new FeedError("SDK_MISMATCH", reason, MISMATCH_FIX);
  }

  async #bounded<T>(connection: Connection, call: Call, work: () => Promise<T>): Promise<T> {
    const { signal, timeoutMs = DEFAULT_TIMEOUT_MS, maxBytes = maxReplyBytes(Infinity) } = call;
    connection.readBytes = 0;
    connection.maxBytes = maxBytes;
    using scope = new AbortScope(signal, connection.broken.signal);
    const cutOff = sleep(timeoutMs, scope.signal).then(() => {
      const fix = this.#urls.length > 1 ? CLUSTER_FIX : undefined;
      const silence = unreachable(this.#url.host, `no answer in ${timeoutMs} ms`, fix);
      // Connections tend to die together, and each one that is kept would cost a later call its whole timeout.
      if (!scope.signal.aborted) for (const idle of this.#idle) this.#drop(idle, silence);
      throw connection.broken.signal.reason ?? silence;
    });
    try {
      return await Promise.race([cutOff, work()]);
    } catch (error) {
      const refusal = /error: \{code: (\d+), message: (.*) \}/.exec(messageOf(error));
      const failure = refusal
        ? errorFor(this.#url.host, call.action, { id: Number(refusal[1]), reason: refusal[2] ?? "" })
        : isFeedError(error)
          ? error
          : (connection.broken.signal.reason ?? unreachable(this.#url.host, messageOf(error)));
      // A reply may still come, and would be taken for the next call's.
      if (!refusal || failure.retriable) this.#drop(connection, failure);
      throw failure;
    }
  }

  #drop(connection: Connection, reason: unknown): void {
    if (!this.#open.delete(connection)) return;
    this.interruptions++;
    this.#brokeAtMs = clock.now();
    this.#idle.delete(connection);
    connection.broken.abort(reason);
    connection.raw.destroy();
    this.#waiters.wake();
  }
}
