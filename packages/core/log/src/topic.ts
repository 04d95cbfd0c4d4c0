import { FeedError, isFeedError, type Logger } from "@kova-feed/protocol";
import type {
  Broker,
  CallOptions,
  Message,
  Outgoing,
  PartitionInfo,
  PollFrom,
  PollOptions,
  SendOptions,
  TopicInfo,
  TopicSpec,
} from "./broker.ts";
import { DamageCheck } from "./damage.ts";
import type { Log } from "./log.ts";
import { Presence } from "./presence.ts";
import { SharedLook } from "./shared-look.ts";

export class Topic {
  readonly name: string;
  readonly #broker: Broker;
  readonly #spec: TopicSpec;
  readonly #logger: Logger;
  readonly #presence: Presence;
  readonly #damage: DamageCheck;
  #warned = false;
  /** For each partition, where the last search for its end has led. */
  readonly searchedUpTo = new Map<number, number>();
  readonly sharedInfo = new SharedLook(() => this.info());

  constructor(broker: Broker, spec: TopicSpec, logger: Logger, presence = new Presence()) {
    this.name = spec.name;
    this.#broker = broker;
    this.#presence = presence;
    this.#damage = new DamageCheck(spec.name);
    this.#spec = spec;
    this.#logger = logger;
  }

  get mayLag(): boolean {
    return this.#broker.mayLag;
  }

  /** Undefined when the topic does not exist, or has no partitions yet, as on 0.8 while another client creates it. */
  async info(options?: CallOptions): Promise<TopicInfo | undefined> {
    const info = await unlessMissing(this.#ask(() => this.#broker.getTopic(this.name, options), options));
    return info?.partitions.length ? info : undefined;
  }

  /** Creates the topic if it is missing. It then has at least one partition. */
  async ensure(options?: CallOptions): Promise<TopicInfo> {
    let info = await this.info(options);
    if (!info) {
      await this.#broker.createTopic(this.#spec, options);
      info = await this.info(options);
    }
    if (!info) {
      const fix = "If that lasts, delete it, and Kova Feed creates it anew.";
      throw new FeedError("BUSY", `The topic "${this.name}" has no partitions yet.`, fix);
    }
    if (!info.durable && !this.#warned) {
      this.#warned = true;
      const risk = `The topic "${this.name}" is not durable: a crash of Iggy can lose what it has confirmed.`;
      this.#logger.warn({ topic: this.name }, `${risk} Delete it, and Kova Feed creates a durable one.`);
    }
    return info;
  }

  async send(partition: number, messages: readonly Outgoing[], options?: SendOptions): Promise<void> {
    try {
      await this.#ask(() => this.#broker.send(this.name, partition, messages, options), options);
    } catch (error) {
      if (!isFeedError(error, "NOT_FOUND")) throw error;
      // 0.8 lists a new topic's partitions a moment before it takes messages for them. That is no deleted topic.
      if (!(await this.info(options))?.partitions[partition]) throw error;
      throw this.#notReady();
    }
  }

  /** Like `send`, but creates the topic if it is missing. */
  async append(partition: number, messages: readonly Outgoing[], options?: SendOptions): Promise<void> {
    try {
      await this.send(partition, messages, options);
    } catch (error) {
      if (!isFeedError(error, "NOT_FOUND")) throw error;
      await this.ensure(options);
      await this.send(partition, messages, options).catch((again) => {
        throw isFeedError(again, "NOT_FOUND") ? this.#notReady() : again;
      });
    }
  }

  /** Another process has seen it, so Iggy's word that it is missing is believed only slowly. */
  expect(): void {
    this.#presence.expect(this.name);
  }

  async delete(): Promise<void> {
    await unlessMissing(this.#ask(() => this.#broker.deleteTopic(this.name)));
    this.#presence.forget(this.name);
  }

  /** Its polls ask for about `pageBytes` at most. */
  log(partition: number, pageBytes = PAGE_BYTES): Log {
    return new PartitionLog(this.#broker, this, partition, pageBytes);
  }

  /** Whether damage has been found, or is being confirmed. */
  get seemsDamaged(): boolean {
    return this.#damage.suspected;
  }

  /** Rejects with DAMAGED if Iggy counts messages that it does not serve: in any partition, or in the one given. */
  async requireReadable(options?: CallOptions, only?: number): Promise<TopicInfo | undefined> {
    const info = await this.info(options);
    for (const [partition, counts] of info?.partitions.entries() ?? []) {
      if (only !== undefined && only !== partition) continue;
      await this.#damage.require(this.log(partition), partition, counts, this.#broker.interruptions, options);
    }
    return info;
  }

  /** One request. See `log` for reading. */
  async poll(partition: number, from: PollFrom, count: number, options?: PollOptions): Promise<Message[]> {
    const poll = () => this.#broker.poll(this.name, partition, from, count, options);
    return (await unlessMissing(this.#ask(poll, options))) ?? [];
  }

  #notReady(): FeedError {
    return new FeedError("BUSY", `The topic "${this.name}" takes no messages yet.`, "If that lasts, see Iggy's log.");
  }

  #ask<T>(call: () => Promise<T>, options?: CallOptions): Promise<T> {
    return this.#presence.confirm(this.name, call, options?.signal);
  }
}

export async function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (isFeedError(error, "NOT_FOUND")) return undefined;
    throw error;
  }
}

const PAGE_BYTES = 2 * 2 ** 20;

export const payloadBytesOf = (message: Message): number => message.payloadBytes ?? message.payload.length;

class PartitionLog implements Log {
  readonly #broker: Broker;
  readonly #topic: Topic;
  readonly #partition: number;
  readonly #pageBytes: number;
  /** How many messages are likely to fit a reply. It starts low, since nothing is known of their size. */
  #fitting = 16;
  #interruptions = 0;

  constructor(broker: Broker, topic: Topic, partition: number, pageBytes: number) {
    this.#broker = broker;
    this.#topic = topic;
    this.#partition = partition;
    this.#pageBytes = pageBytes;
  }

  get longPolls(): boolean {
    return this.#broker.longPolls;
  }

  get servesUnflushed(): boolean {
    return this.#broker.servesUnflushed;
  }

  get mayLag(): boolean {
    return this.#broker.mayLag;
  }

  async endsAt(next: number, withinMs: number, signal?: AbortSignal): Promise<boolean> {
    const info = await this.#topic.sharedInfo.within(withinMs, signal);
    const { currentOffset = 0, messages = 0 } = info?.partitions[this.#partition] ?? {};
    const isUndisturbed = this.#interruptions === this.#broker.interruptions;
    this.#interruptions = this.#broker.interruptions;
    return isUndisturbed && (messages > 0 ? currentOffset + 1 : currentOffset && -1) === next;
  }

  async poll(from: PollFrom, count: number, options?: PollOptions): Promise<Message[]> {
    for (;;) {
      const asked = Math.min(count, this.#fitting);
      try {
        const messages = await this.#topic.poll(this.#partition, from, asked, options);
        if (messages.length > 1) {
          const meanBytes = messages.reduce((sum, each) => sum + payloadBytesOf(each), 0) / messages.length;
          this.#fitting = Math.max(2, Math.min(this.#fitting * 4, Math.floor(this.#pageBytes / meanBytes)));
        }
        return messages;
      } catch (error) {
        if (!isFeedError(error, "TOO_LARGE") || asked <= 2) throw error;
        this.#fitting = Math.max(2, asked >> 4);
      }
    }
  }

  async last(options?: CallOptions): Promise<Message | undefined> {
    const [last] = await this.poll("last", 1, options);
    if (last) return last;
    // After a crash 0.9 skips offsets, and "last" then looks only into the hole.
    const known = this.#topic.searchedUpTo.get(this.#partition) ?? 0;
    let [found] = await this.poll({ offset: known }, 1, options);
    if (!found && known > 0) [found] = await this.poll({ offset: 0 }, 1, options);
    if (!found) return undefined;
    let high = (await this.describe(options)).currentOffset;
    // The very next offset is tried first, so that a search which begins at the end takes one step.
    for (let middle = found.offset + 1; found.offset < high; middle = Math.ceil((found.offset + high) / 2)) {
      const [next] = await this.poll({ offset: middle }, 1, options);
      if (next) found = next;
      else high = middle - 1;
    }
    this.#topic.searchedUpTo.set(this.#partition, found.offset);
    return found;
  }

  async describe(options?: CallOptions): Promise<PartitionInfo & { durable: boolean }> {
    const info = await this.#topic.info(options);
    const { currentOffset = 0, messages = 0 } = info?.partitions[this.#partition] ?? {};
    return { currentOffset, messages, durable: info?.durable ?? false };
  }

  async requireReadable(options?: CallOptions): Promise<void> {
    await this.#topic.requireReadable(options, this.#partition);
  }
}
