import {
  type Broker,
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
import pLimit from "p-limit";
import { type HttpClient, isMissingRoute, type Request } from "./http-client.ts";
import { REPLIES } from "./http-replies.ts";
import { messagesOf, type PollReply, sendBody } from "./http-wire.ts";
import { createWithStream } from "./refusals.ts";
import { isDurable, limitsOn08, retentionOf, topicOptions } from "./topic-options.ts";

interface TopicReply {
  partitions: { id: number; current_offset: number; messages_count: number }[];
  options?: Record<string, unknown>;
  message_expiry?: number;
}

/** Iggy refuses more than 32 for one login. The rest is room for requests that we gave up on and it has not. */
const WRITES_IN_FLIGHT = 24;

/** Iggy 0.8 to 0.10 over HTTP. */
export class HttpBroker implements Broker {
  readonly #client: HttpClient;
  readonly #stream: string;
  readonly #topics: string;
  readonly #writes = pLimit(WRITES_IN_FLIGHT);
  #deferred: "unknown" | "present" | "absent" = "unknown";

  constructor(client: HttpClient, stream: string) {
    this.#client = client;
    this.#stream = stream;
    this.#topics = `/streams/${encodeURIComponent(stream)}/topics`;
  }

  get longPolls(): boolean {
    return this.#deferred === "present";
  }

  get servesUnflushed(): boolean {
    return this.#client.isVersion08;
  }

  get interruptions(): number {
    return this.#client.interruptions;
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
      path: this.#topics,
      action: "list topics",
      isReply: REPLIES.list,
    });
    return topics.map(({ name }) => name);
  }

  getTopic(name: string, options?: CallOptions): Promise<TopicInfo> {
    return this.#client.withLogin(async (login) => {
      const request = {
        ...options,
        method: "GET",
        path: this.#path(name),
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

  send(topic: string, partition: number, messages: readonly Outgoing[], options: SendOptions = {}): Promise<void> {
    const path = `${this.#path(topic)}/messages`;
    const request = { ...options, action: `send to the topic "${topic}"` };
    const body = sendBody(partition, messages);
    const send = () =>
      this.#client.withLogin(async ({ token, topicOptions }) => {
        options.permitted?.();
        await this.#client.call(token, { ...request, method: "POST", path, body, isReply: REPLIES.sent });
        // 0.8 needs a flush, and under the same login: after a restart it would succeed with nothing to flush.
        if (topicOptions) return;
        const flush = `${path}/flush/${partition}/true`;
        await this.#client.call(token, { ...request, method: "GET", path: flush, isReply: REPLIES.flushed });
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
    const query = `consumer_id=1&partition_id=${partition}&kind=${kind}&value=${value}&count=${count}&auto_commit=false&consistency=linearizable`;
    const maxBytes = maxReplyBytes(count);
    const get = async (route: string) => {
      const path = `${this.#path(topic)}/messages${route}`;
      const action = `read the topic "${topic}"`;
      return messagesOf(
        (await this.#call({
          method: "GET",
          path,
          action,
          signal,
          timeoutMs: timeoutMs + waitMs,
          maxBytes,
          isReply: REPLIES.polled,
        })) as PollReply,
      );
    };
    const deferred = () =>
      get(`/deferred?${query}&wait_us=${Math.round(waitMs * 1000)}&min_count=1&max_bytes=${maxBytes / 2}`);
    if (this.#deferred === "present") return deferred();
    if (this.#deferred === "absent") return get(`?${query}`);
    // A missing route and a missing topic are both 404, so only a success settles which route this server has.
    try {
      const messages = await deferred();
      this.#deferred = "present";
      return messages;
    } catch (error) {
      if (!isMissingRoute(error) && !isFeedError(error, "NOT_FOUND")) throw error;
      const messages = await get(`?${query}`);
      this.#deferred = "absent";
      return messages;
    }
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  #path(topic: string): string {
    return `${this.#topics}/${encodeURIComponent(topic)}`;
  }

  #call<T>(request: Request): Promise<T> {
    return this.#client.withLogin(({ token }) => this.#client.call<T>(token, request), request.signal);
  }
}
