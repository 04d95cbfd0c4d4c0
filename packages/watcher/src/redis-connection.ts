import { isIP } from "node:net";
import { FeedError } from "@kova-feed/protocol";
import { messageOf, settlesWithin } from "@kova-feed/runtime";
import { Redis } from "ioredis";

/** A client from `ioredis`, or a connected one from `redis`. */
export type RedisClient =
  { call(command: string, ...args: string[]): Promise<unknown> } | { sendCommand(args: string[]): Promise<unknown> };

/** What `duplicate` gives in either library. */
type Copy = RedisClient & {
  on(event: "error", listener: () => void): unknown;
  connect(): Promise<unknown>;
  select(db: number): Promise<unknown>;
  disconnect(): unknown;
};

/** A way to the primary that outlasts a failover. */
export interface Connection {
  send(command: string, ...args: string[]): Promise<unknown>;
  /** Called after each failure that may pass. */
  recover?(error: unknown): void;
  close(): void;
}

const FORMS = 'Give "redis://host:port", "rediss://user:password@host:port", "host:port" or a client.';
const COPY_WITHIN_MS = 10_000;

/** A former primary keeps its sockets open as a replica. Before Redis 7 a script's error has other words in front. */
export function isFromReplica(error: unknown): boolean {
  return /\b(READONLY|MASTERDOWN)\b/.test(messageOf(error));
}

export function connectionTo(redis: string | RedisClient, timeoutMs: number): Connection {
  if (typeof redis === "string") return new OwnConnection(urlOf(redis), timeoutMs);
  if (typeof redis === "object" && redis && ("call" in redis || "sendCommand" in redis)) return new LentClient(redis);
  throw new FeedError("BAD_OPTION", "redis is missing or not valid.", FORMS);
}

function urlOf(address: string): string {
  const url = address.includes("://") ? address : `redis://${address}`;
  if (/^rediss?:\/\/[^/]/.test(url) && URL.canParse(url)) return url;
  throw new FeedError("BAD_OPTION", "redis is not a valid address.", FORMS);
}

/** Node sends no server name unless told to, and hosted servers route by it. TLS allows no IP address there. */
function tlsFor(url: string): { tls?: { servername: string } } {
  const { protocol, hostname } = new URL(url);
  const servername = hostname.replace(/^\[|[\].]$/g, "");
  return protocol === "rediss:" && !isIP(servername) ? { tls: { servername } } : {};
}

class OwnConnection implements Connection {
  readonly #client: Redis;
  #socketError: Error | undefined;

  constructor(url: string, timeoutMs: number) {
    this.#client = new Redis(url, {
      ...tlsFor(url),
      lazyConnect: true,
      maxRetriesPerRequest: 0,
      retryStrategy: () => 100,
      reconnectOnError: isFromReplica,
      socketTimeout: timeoutMs * 2,
      disconnectTimeout: 100,
    });
    this.#client.on("error", (error) => {
      this.#socketError = error;
    });
  }

  async send(command: string, ...args: string[]): Promise<unknown> {
    try {
      const reply = await this.#client.call(command, ...args);
      this.#socketError = undefined;
      return reply;
    } catch (error) {
      // A command that was never sent only says that it ran out of tries.
      throw isFromReplica(error) ? error : (this.#socketError ?? error);
    }
  }

  close(): void {
    this.#client.disconnect();
  }
}

/** Reconnecting the caller's client would break the caller's commands, so after a failover a copy of it is used. */
class LentClient implements Connection {
  readonly #lent: RedisClient & { duplicate?(options: object): Copy; isCluster?: boolean };
  #copy: Copy | undefined;
  #opening: Copy | undefined;
  #db: number | undefined;
  #closed = false;

  constructor(lent: RedisClient) {
    this.#lent = lent;
  }

  send(command: string, ...args: string[]): Promise<unknown> {
    return sendOn(this.#copy ?? this.#lent, command, ...args);
  }

  recover(error: unknown): void {
    // A cluster's client finds the new primary itself. A copy may be set not to reconnect, and nobody else can revive it.
    const needed = !this.#lent.isCluster && (this.#copy || isFromReplica(error));
    if (needed && !this.#opening && !this.#closed) this.#openCopy().catch(() => {});
  }

  close(): void {
    this.#closed = true;
    for (const copy of [this.#copy, this.#opening]) void discard(copy);
  }

  async #openCopy(): Promise<void> {
    const copy = this.#lent.duplicate?.({ lazyConnect: true });
    if (!copy) return;
    copy.on("error", () => {});
    this.#opening = copy;
    const prepared = this.#prepare(copy).then(
      () => true,
      () => false,
    );
    const usable = (await settlesWithin(prepared, COPY_WITHIN_MS)) && (await prepared) && !this.#closed;
    this.#opening = undefined;
    void discard(usable ? this.#copy : copy);
    if (usable) this.#copy = copy;
  }

  /** A copy has the client's options, but not a database that was selected later. */
  async #prepare(copy: Copy): Promise<void> {
    await Promise.all([copy.connect(), this.#copy ? undefined : this.#learnDatabase()]);
    if (this.#db !== undefined) await copy.select(this.#db);
  }

  async #learnDatabase(): Promise<void> {
    const info = await sendOn(this.#lent, "CLIENT", "INFO").catch((error) => {
      if (!/^(NOPERM|ERR)\b/.test(messageOf(error))) throw error;
    });
    const db = / db=([1-9]\d*)/.exec(String(info))?.[1];
    this.#db = db === undefined ? undefined : Number(db);
  }
}

function sendOn(client: RedisClient, command: string, ...args: string[]): Promise<unknown> {
  return "call" in client ? client.call(command.toLowerCase(), ...args) : client.sendCommand([command, ...args]);
}

async function discard(copy: Copy | undefined): Promise<void> {
  try {
    await copy?.disconnect();
  } catch {
    // It was closed already.
  }
}
