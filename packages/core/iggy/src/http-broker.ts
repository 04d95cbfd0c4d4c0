import {
  type CallOptions,
  DEFAULT_TIMEOUT_MS,
  type Message,
  maxReplyBytes,
  type Outgoing,
  type PollFrom,
  type PollOptions,
  type SendOptions,
  type ServerInfo,
  type TopicInfo,
  type TopicSpec,
} from "@kova-feed/log";
import { isFeedError } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import pLimit from "p-limit";
import { type HttpClient, isMissingRoute, type Request } from "./http-client.ts";
import { REPLIES } from "./http-replies.ts";
import { decoded, messagesOf, type PollReply, scanMessages } from "./poll-reply.ts";
import { createWithStream, refusalIn } from "./refusals.ts";
import { sendBody } from "./send-body.ts";
import { isDurable, limitsOn08, retentionOf, topicOptions } from "./topic-options.ts";

interface TopicReply {
  partitions: { id: number; current_offset: number; messages_count: number; members?: number[] }[];
  options?: Record<string, unknown>;
  message_expiry?: number;
}

/** One node's view of a topic. */
export interface TopicCopy extends TopicInfo {
  /** How many nodes store each partition. Only 0.10 tells it; before that, all do. */
  replicationFactor: number | undefined;
}

type SendReply = { confirmations: { base_offset?: number }[] } | undefined;

/** Iggy refuses more than 32 for one login. The rest is room for requests that we gave up on and it has not. */
const WRITES_IN_FLIGHT = 24;

/** A waiting poll only has to wake its reader, and reserves this much of a budget that all readers share. */
const WAITING_POLL_BYTES = 64 * 1024;
/** Iggy 0.10 lets 64 polls of one user wait at a time. A reader that is refused does without for so long. */
const SHUN_WAITING_FOR_MS = 30_000;

/** One address of Iggy 0.8 to 0.10, over HTTP. */
export class HttpBroker {
  readonly #client: HttpClient;
  readonly #stream: string;
  readonly #topics: string;
  readonly #writes = pLimit(WRITES_IN_FLIGHT);
  readonly #consistency: string;
  #waitsAgainAtMs = -Infinity;
  #hasPlainPolls: boolean | undefined;

  /** With `anyNode`, a follower answers reads from its own copy. */
  constructor(client: HttpClient, stream: string, anyNode = false) {
    this.#consistency = anyNode ? "" : "consistency=linearizable";
    this.#client = client;
    this.#stream = stream;
    this.#topics = `/streams/${encodeURIComponent(stream)}/topics`;
  }

  get longPolls(): boolean {
    return clock.now() >= this.#waitsAgainAtMs;
  }

  async describe(): Promise<ServerInfo> {
    try {
      const stats = await this.#call<{ iggy_server_version: string }>({
        method: "GET",
        path: "/stats",
        action: "read stats",
        isReply: REPLIES.stats,
      });
      return { transport: "http", version: stats.iggy_server_version };
    } catch (error) {
      if (isFeedError(error, "FORBIDDEN")) return { transport: "http", version: undefined };
      throw error;
    }
  }

  async listTopics(): Promise<string[]> {
    const topics = await this.#call<{ name: string }[]>({
      method: "GET",
      path: `${this.#topics}?${this.#consistency}`,
      action: "list topics",
      isReply: REPLIES.list,
    });
    return topics.map(({ name }) => name);
  }

  getTopic(name: string, options?: CallOptions): Promise<TopicCopy> {
    return this.#client.withLogin(async (login) => {
      const request = {
        ...options,
        method: "GET",
        path: `${this.#path(name)}?${this.#consistency}`,
        action: `read the topic "${name}"`,
        isReply: REPLIES.topic,
      } as const;
      const topic = await this.#client.call<TopicReply>(login.token, request);
      // Only a server after 0.8 has options, so the login was misled.
      if (topic.options && !login.topicOptions) throw this.#client.lapsed();
      return {
        partitions: topic.partitions
          .sort((a, b) => a.id - b.id)
          .map((partition) => ({ currentOffset: partition.current_offset, messages: partition.messages_count })),
        durable: !login.topicOptions || isDurable(topic.options),
        retentionSeconds: retentionOf(topic.message_expiry, topic.options),
        replicationFactor: topic.partitions[0]?.members?.length || undefined,
      };
    }, options?.signal);
  }

  createTopic(spec: TopicSpec, options?: CallOptions): Promise<void> {
    return this.#client.withLogin(async ({ token, topicOptions: accepted }) => {
      const create = (path: string, what: string, body: object) =>
        this.#client.call(token, {
          ...options,
          method: "POST",
          path,
          action: `create ${what}`,
          body: JSON.stringify(body),
          isReply: REPLIES.created,
        });
      const topic = {
        name: spec.name,
        partitions_count: spec.partitions,
        compression_algorithm: "none",
        message_expiry: accepted ? 0 : limitsOn08(spec).expiry,
        max_topic_size: accepted ? 0 : limitsOn08(spec).cap,
        options: accepted && topicOptions(spec, accepted),
      };
      await createWithStream(
        () => create(this.#topics, `the topic "${spec.name}"`, topic),
        () => create("/streams", `the stream "${this.#stream}"`, { name: this.#stream }),
      );
    }, options?.signal);
  }

  deleteTopic(name: string): Promise<void> {
    return this.#call({
      method: "DELETE",
      path: this.#path(name),
      action: `delete the topic "${name}"`,
      isReply: REPLIES.deleted,
    });
  }

  /** Resolves to the first one's offset, if Iggy tells it. */
  send(
    topic: string,
    partition: number,
    messages: readonly Outgoing[],
    options: SendOptions = {},
  ): Promise<number | undefined> {
    const path = `${this.#path(topic)}/messages`;
    const request = { ...options, action: `send to the topic "${topic}"` };
    const body = sendBody(partition, messages);
    const send = () =>
      this.#client.withLogin(async ({ token, topicOptions }) => {
        options.permitted?.();
        const reply = await this.#client.call<SendReply>(token, {
          ...request,
          method: "POST",
          path,
          body,
          isReply: REPLIES.sent,
        });
        // 0.8 needs a flush, and under the same login: after a restart it would succeed with nothing to flush.
        if (topicOptions) return reply?.confirmations[0]?.base_offset;
        const flush = `${path}/flush/${partition}/true`;
        await this.#client.call(token, { ...request, method: "GET", path: flush, isReply: REPLIES.flushed });
        return undefined;
      }, options.signal);
    return this.#writes(send);
  }

  async poll(
    topic: string,
    partition: number,
    from: PollFrom,
    count: number,
    options: PollOptions = {},
  ): Promise<Message[]> {
    const { waitMs = 0, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    const [kind, value] =
      from === "last" ? ["last", 0] : "offset" in from ? ["offset", from.offset] : ["timestamp", from.stamp * 1000];
    const query = `consumer_id=1&partition_id=${partition}&kind=${kind}&value=${value}&count=${count}&auto_commit=false&${this.#consistency}`;
    const maxBytes = maxReplyBytes(count);
    const get = async (route: string) => {
      const path = `${this.#path(topic)}/messages${route}`;
      const action = `read the topic "${topic}"`;
      const reply = await this.#call<Message[] | PollReply>({
        method: "GET",
        path,
        action,
        signal,
        timeoutMs: timeoutMs + waitMs,
        maxBytes,
        // Every text in it is base64, and this is a plain copy.
        encoding: "latin1",
        isReply: REPLIES.polled,
        scan: options.lazy ? scanMessages : (text) => scanMessages(text)?.map(decoded),
      });
      return Array.isArray(reply) ? reply : messagesOf(reply);
    };
    const deferred = (bytes: number) =>
      get(`/deferred?${query}&wait_us=${Math.round(waitMs * 1000)}&min_count=1&max_bytes=${bytes}`);
    if (waitMs > 0 && this.longPolls) {
      try {
        return await deferred(WAITING_POLL_BYTES);
      } catch (error) {
        if (!isAbsent(error) && !refusalIn(error)) throw error;
        // A proxy or a missing topic gives a 404 too, so even then it is tried again in the end.
        this.#waitsAgainAtMs = clock.now() + SHUN_WAITING_FOR_MS * (isAbsent(error) ? 10 : 1);
      }
    }
    if (this.#hasPlainPolls === false) {
      return deferred(maxBytes / 2).catch((error) => {
        // The 404 may have been a proxy's, and a server can refuse these polls for as long as others wait.
        this.#hasPlainPolls = undefined;
        throw error;
      });
    }
    try {
      const messages = await get(`?${query}`);
      this.#hasPlainPolls = true;
      return messages;
    } catch (error) {
      // The client of 0.10 no longer uses the plain route, so a server may lack it.
      if (this.#hasPlainPolls || !isMissingRoute(error)) throw error;
      const messages = await deferred(maxBytes / 2).catch(() => Promise.reject(error));
      this.#hasPlainPolls = false;
      return messages;
    }
  }

  #path(topic: string): string {
    return `${this.#topics}/${encodeURIComponent(topic)}`;
  }

  #call<T>(request: Request): Promise<T> {
    return this.#client.withLogin(({ token }) => this.#client.call<T>(token, request), request.signal);
  }
}

function isAbsent(error: unknown): boolean {
  return isMissingRoute(error) || isFeedError(error, "NOT_FOUND");
}
