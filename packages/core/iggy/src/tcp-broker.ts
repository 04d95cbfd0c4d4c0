import { isIPv6 } from "node:net";
import {
  type Broker,
  type CallOptions,
  META_HEADER_KEY,
  type Message,
  maxReplyBytes,
  type NodeInfo,
  type Outgoing,
  type PollFrom,
  type PollOptions,
  type SendOptions,
  type ServerInfo,
  type TopicInfo,
  type TopicSpec,
} from "@kova-feed/log";
import { HEADER_KEY, type Logger } from "@kova-feed/protocol";
import { createWithStream, errorFor } from "./refusals.ts";
import type { Sdk, SdkClient } from "./sdk.ts";
import type { TcpConnections } from "./tcp-connections.ts";
import { topicNamesOn08 } from "./topic-names.ts";
import { isDurable, limitsOn08, retentionOf, topicOptions } from "./topic-options.ts";

const TOPIC_SCOPE = 1;
const NO_COMPRESSION = 1;

const isVersion08 = (client: SdkClient) => !client.system.describeOptions;

/** Iggy over TCP, through the official SDK. */
export class TcpBroker implements Broker {
  readonly longPolls = false;
  servesUnflushed = false;
  readonly #sdk: Sdk;
  readonly #connections: TcpConnections;
  readonly #streamId: string;
  readonly #logger: Logger;
  #warned = false;

  constructor(sdk: Sdk, connections: TcpConnections, stream: string, logger: Logger) {
    this.#sdk = sdk;
    this.#connections = connections;
    this.#streamId = stream;
    this.#logger = logger;
  }

  get interruptions(): number {
    return this.#connections.interruptions;
  }

  get mayLag(): boolean {
    return this.#connections.mayLag;
  }

  async describe(): Promise<ServerInfo> {
    // Taking a connection proves the login. The SDK has no call that gives the server's version.
    await this.#connections.use({ action: "log in" }, async () => {});
    return { transport: "tcp", version: undefined };
  }

  /** Iggy calls every node healthy, so each is asked itself. */
  async nodes(): Promise<NodeInfo[] | undefined> {
    const roster = await this.#connections.use({ action: "list the nodes" }, async (client) =>
      isVersion08(client) ? undefined : client.cluster?.getClusterMetadata(),
    );
    if (!roster || roster.nodes.length < 2) return undefined;
    return Promise.all(
      roster.nodes.map(async ({ ip, endpoints, role }): Promise<NodeInfo> => {
        const url = new URL(`tcp://${isIPv6(ip) ? `[${ip}]` : ip}:${endpoints.tcp}`);
        if (!(await this.#connections.answers(url))) return { address: url.host, role: "down" };
        return { address: url.host, role: role === "Leader" ? "leader" : "follower" };
      }),
    );
  }

  listTopics(): Promise<string[]> {
    return this.#connections.use({ action: "list topics" }, async (client, raw) => {
      if (isVersion08(client)) return topicNamesOn08(raw, this.#streamId);
      return (await client.topic.list({ streamId: this.#streamId })).map(({ name }) => name);
    });
  }

  async getTopic(name: string, options?: CallOptions): Promise<TopicInfo> {
    const action = `read the topic "${name}"`;
    const info = await this.#connections.use({ ...options, action }, async (client) => {
      const topic = await client.topic.get(this.#address(name));
      if (!topic) return undefined;
      return {
        partitions: topic.partitions
          .sort((a, b) => a.id - b.id)
          .map((each) => ({ currentOffset: Number(each.currentOffset), messages: Number(each.messagesCount) })),
        durable: isVersion08(client) || isDurable({ ...topic.derivedOptions, ...topic.options }),
        retentionSeconds: retentionOf(topic.messageExpiry, { ...topic.derivedOptions, ...topic.options }),
      };
    });
    if (!info) throw errorFor("", action, { status: 404, reason: "missing" });
    return info;
  }

  createTopic(spec: TopicSpec, options?: CallOptions): Promise<void> {
    const topic = async (client: SdkClient) => {
      const accepted = (await client.system.describeOptions?.({ scope: TOPIC_SCOPE }))?.map(({ key }) => key);
      const { expiry, cap } = limitsOn08(spec);
      const limits = accepted
        ? {
            options: Object.entries(topicOptions(spec, accepted)).map(([key, text]) => ({
              key,
              value: this.#sdk.HeaderValue.String(text),
            })),
          }
        : { messageExpiry: BigInt(expiry), maxTopicSize: BigInt(cap) };
      const shape = { name: spec.name, partitionCount: spec.partitions, compressionAlgorithm: NO_COMPRESSION };
      await client.topic.create({ streamId: this.#streamId, ...shape, ...limits });
    };
    const stream = (client: SdkClient) => client.stream.create({ name: this.#streamId });
    return createWithStream(
      () => this.#connections.use({ ...options, action: `create the topic "${spec.name}"` }, topic),
      () => this.#connections.use({ ...options, action: `create the stream "${this.#streamId}"` }, stream),
    );
  }

  async deleteTopic(name: string): Promise<void> {
    const partitionsCount = (await this.getTopic(name)).partitions.length;
    await this.#connections.use({ action: `delete the topic "${name}"` }, (client) =>
      client.topic.delete({ ...this.#address(name), partitionsCount }),
    );
  }

  send(topic: string, partitionId: number, outgoing: readonly Outgoing[], options?: SendOptions): Promise<void> {
    const { HeaderKeyFactory, HeaderValue, Partitioning } = this.#sdk;
    const [key, metaKey] = [HEADER_KEY, META_HEADER_KEY].map((name) => HeaderKeyFactory.String(name));
    const headerOf = (key: unknown, text: string | undefined) =>
      text === undefined ? [] : [{ key, value: HeaderValue.String(text) }];
    const messages = outgoing.map(({ payload, header, meta }) => ({
      payload,
      headers: [...headerOf(key, header), ...headerOf(metaKey, meta)],
    }));
    return this.#connections.use({ ...options, action: `send to the topic "${topic}"` }, async (client) => {
      await client.message.send({
        ...this.#address(topic),
        messages,
        partition: Partitioning.PartitionId(partitionId),
      });
      if (!isVersion08(client)) return;
      await client.message.flushUnsavedBuffers({ ...this.#address(topic), partitionId });
      this.#warnOfNoFsync();
    });
  }

  async poll(
    topic: string,
    partitionId: number,
    from: PollFrom,
    count: number,
    options?: PollOptions,
  ): Promise<Message[]> {
    const { Offset, Timestamp, Last } = this.#sdk.PollingStrategy;
    const pollingStrategy =
      from === "last" ? Last : "offset" in from ? Offset(BigInt(from.offset)) : Timestamp(BigInt(from.stamp) * 1000n);
    const request = {
      ...this.#address(topic),
      consumer: this.#sdk.Consumer.Single,
      partitionId,
      pollingStrategy,
      count,
      autocommit: false,
    };
    const call = { ...options, action: `read the topic "${topic}"`, maxBytes: maxReplyBytes(count) };
    const { messages } = await this.#connections.use(call, (client) => {
      this.servesUnflushed = isVersion08(client);
      return client.message.poll(request);
    });
    return messages.map(({ headers, payload, userHeaders }) => {
      const textOf = (name: string) => {
        const value = userHeaders.find(({ key }) => key.value === name)?.value.value;
        return typeof value === "string" ? value : undefined;
      };
      const place = { offset: Number(headers.offset), stamp: headers.timestamp.getTime() };
      return { ...place, payload, header: textOf(HEADER_KEY), meta: textOf(META_HEADER_KEY) };
    });
  }

  async close(): Promise<void> {
    this.#connections.close();
  }

  #address(topicId: string): object {
    return { streamId: this.#streamId, topicId };
  }

  #warnOfNoFsync(): void {
    if (this.#warned) return;
    this.#warned = true;
    const risk =
      "The SDK for Iggy 0.8 cannot ask for fsync: confirmed records outlast a crash of Iggy but not a power cut.";
    this.#logger.warn({}, `${risk} Use Iggy's HTTP API, or turn on enforce_fsync in its configuration.`);
  }
}
