import { randomUUID } from "node:crypto";
import type { Register } from "@kova-feed/lease";
import { FeedError } from "@kova-feed/protocol";
import { messageOf, parseJson, settlesWithin } from "@kova-feed/protocol/internal";
import { Redis } from "ioredis";

/** A client from `ioredis`, or a connected one from `redis`. */
export type RedisClient =
  { call(command: string, ...args: string[]): Promise<unknown> } | { sendCommand(args: string[]): Promise<unknown> };

const READ = "return redis.call('HMGET', KEYS[1], 'version', 'value')";
const WRITE = `if (redis.call('HGET', KEYS[1], 'version') or '') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'version', ARGV[2], 'value', ARGV[3])
return 1`;

const FORMS = 'Give "redis://host:port", "rediss://user:password@host:port", "host:port" or a client.';

/** Registers in one Redis. A client that it was given is left open. */
export class RedisRegisters {
  readonly #client: RedisClient;
  readonly #own: Redis | undefined;
  readonly #timeoutMs: number;
  #socketError: Error | undefined;
  #answered = false;

  constructor(redis: string | RedisClient, leaseMs: number) {
    // Well within a lease, so that one lost reply does not cost it.
    this.#timeoutMs = Math.max(500, leaseMs * 0.3);
    if (typeof redis === "string") {
      this.#client = this.#own = new Redis(urlOf(redis), {
        lazyConnect: true,
        maxRetriesPerRequest: 0,
        retryStrategy: () => 100,
        socketTimeout: this.#timeoutMs * 2,
        disconnectTimeout: 100,
      });
      this.#own.on("error", (error) => {
        this.#socketError = error;
      });
    } else if (typeof redis === "object" && redis && ("call" in redis || "sendCommand" in redis)) this.#client = redis;
    else throw new FeedError("BAD_OPTION", "redis is missing or not valid.", FORMS);
  }

  register(key: string): Register {
    return {
      read: async () => {
        const [version, text] = (await this.#evaluate(READ, key)) as (string | null)[];
        return { version: version ?? "", value: text ? (parseJson(text) ?? text) : undefined };
      },
      write: async (version, value) => {
        // Not a counter, which would give old versions out again after a loss.
        const next = randomUUID();
        return Number(await this.#evaluate(WRITE, key, version, next, JSON.stringify(value))) ? next : undefined;
      },
    };
  }

  close(): void {
    this.#own?.disconnect();
  }

  async #evaluate(script: string, ...keyAndValues: string[]): Promise<unknown> {
    const client = this.#client;
    const args = [script, "1", ...keyAndValues];
    try {
      const reply = "call" in client ? client.call("eval", ...args) : client.sendCommand(["EVAL", ...args]);
      if (!(await settlesWithin(reply, this.#timeoutMs))) throw new Error(`no answer in ${this.#timeoutMs} ms`);
      const answer = await reply;
      this.#answered = true;
      this.#socketError = undefined;
      return answer;
    } catch (error) {
      throw this.#classify(this.#socketError ?? error);
    }
  }

  #classify(error: unknown): FeedError {
    const why = messageOf(error).slice(0, 200);
    if (/^(WRONGPASS|NOAUTH)/.test(why)) {
      return new FeedError("LOGIN_REFUSED", "Redis refused the login.", "Check the user and password in its URL.");
    }
    if (/NOPERM|WRONGTYPE|unknown command/.test(why)) {
      const fix = "Allow EVAL, HGET, HMGET and HSET on the keys kova-feed:*, and keep other data out of them.";
      return new FeedError("FORBIDDEN", "Redis refused to run the lease's script.", fix);
    }
    if (!this.#answered && /certificate|SSL routines/i.test(why)) {
      const fix = "For a private authority set NODE_EXTRA_CA_CERTS or pass a client; without TLS use redis://.";
      return new FeedError("BAD_OPTION", `TLS with Redis failed (${why}).`, fix);
    }
    const fix = "Check that it is running and that its address is right.";
    return new FeedError("UNREACHABLE", `Redis cannot be used at present (${why}).`, fix);
  }
}

function urlOf(address: string): string {
  const url = address.includes("://") ? address : `redis://${address}`;
  if (/^rediss?:\/\/[^/]/.test(url) && URL.canParse(url)) return url;
  throw new FeedError("BAD_OPTION", "redis is not a valid address.", FORMS);
}
