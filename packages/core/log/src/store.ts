import type { Settings } from "@kova-feed/config";
import type { Register } from "@kova-feed/lease";
import type { Logger } from "@kova-feed/protocol";
import { checkGroupName } from "@kova-feed/runtime";
import type { Broker, CallOptions, TopicSpec } from "./broker.ts";
import { Presence } from "./presence.ts";
import { IggyRegister } from "./register.ts";
import { Topic, unlessMissing } from "./topic.ts";

export type OpenStore = (settings: Settings, logger: Logger) => Promise<Store>;

/** Names a topic that holds the dead letters of one of a group's leases. */
export interface LetterTopicName {
  group: string;
  partition: number;
  generation: string;
}

/** A feed's topics in Iggy: the records, and everything that is named after them. */
export class Store {
  readonly broker: Broker;
  readonly records: Topic;
  readonly notices: Topic;
  /** Where commit hooks note how far they have published. */
  readonly ends: Topic;
  /** Where commit hooks keep their terms. */
  readonly hooks: Topic;
  readonly rules: Topic;
  /** What goes with the notices for a copy. It is made when one is first needed. */
  readonly attachments: Topic;
  readonly #presence = new Presence();
  readonly #settings: Settings;
  readonly #logger: Logger;

  constructor(broker: Broker, settings: Settings, logger: Logger) {
    const { topic: name, partitions, retentionSeconds } = settings;
    this.broker = broker;
    this.#settings = settings;
    this.#logger = logger;
    this.records = new Topic(broker, { name, partitions, retentionSeconds }, logger, this.#presence);
    // Notices never expire: they are few, and a trimmed one would have to be reported as a gap.
    this.notices = this.#topic("notices", { partitions: 1 });
    this.ends = this.#topic("ends", { partitions: 1, capped: true });
    this.hooks = this.#topic("hooks", { partitions: 1, capped: true });
    this.rules = this.#topic("rules", { partitions: 3 });
    this.attachments = this.#topic("attachments", { partitions: 1, retentionSeconds });
  }

  get addresses(): readonly string[] {
    return this.#settings.addresses;
  }

  /** Creates what is missing of the records and notices. `partitions` is the topic's own count. */
  async ensure(options?: CallOptions): Promise<{ partitions: number; durable: boolean }> {
    const records = await this.records.ensure(options);
    const notices = await this.notices.ensure(options);
    const partitions = records.partitions.length;
    if (this.#settings.partitions > 1 && this.#settings.partitions !== partitions) {
      const fact = `The topic "${this.records.name}" has ${partitions} partition(s), fixed when it was created.`;
      this.#logger.warn({}, `${fact} feed.partitions is not applied; use a new topic to change the number.`);
    }
    return { partitions, durable: records.durable && notices.durable };
  }

  /** Rejects with DAMAGED if Iggy counts records or notices that it does not serve. */
  async requireReadable(options?: CallOptions): Promise<void> {
    await Promise.all([this.records.requireReadable(options), this.notices.requireReadable(options)]);
  }

  group(name: string, partitions: number): { leases: Topic; sharedLetters: Topic } {
    checkGroupName(name);
    return {
      leases: this.#topic(`group.${name}`, { partitions, capped: true }),
      sharedLetters: this.#topic(`dead.${name}`, { partitions }),
    };
  }

  /** The group's name comes last, since it may hold dots. */
  letters({ group, partition, generation }: LetterTopicName, partitions: number): Topic {
    return this.#topic(`letters.${partition}.${generation}.${group}`, { partitions });
  }

  letterGenerationsIn(topics: readonly string[], group: string): LetterTopicName[] {
    return this.namesIn(topics, "letters").flatMap((name) => {
      const [partition, generation = "", ...rest] = name.split(".");
      return rest.join(".") === group ? { group, partition: Number(partition), generation } : [];
    });
  }

  relay(name: string, leaseMs?: number): { topic: Topic; lease: Register; backfill: Register } {
    const topic = this.#topic(`relay.${name}`, { partitions: 2, capped: true });
    return { topic, lease: this.register(topic, 0, leaseMs), backfill: this.register(topic, 1) };
  }

  /** Where every load is asked for. */
  loadRequests(): Register {
    return this.register(this.#topic("loads", { partitions: 1, capped: true }), 0);
  }

  /** Where `verify` asks a copy's group for a verdict. */
  verifyRequests(group: string): Topic {
    return this.#topic(`verify.${group}`, { partitions: 1, capped: true });
  }

  /** Holds a random id, by which a copy tells this feed from another of the same name. */
  identity(): Register {
    return this.register(this.#topic("id", { partitions: 1 }), 0);
  }

  redactionRules(): Register {
    return this.register(this.rules, 0);
  }

  /** Where each relay takes a number as it starts. */
  relayStarts(): Register {
    return this.register(this.rules, 1);
  }

  /** The relays that have published here. It outlasts their checkpoints. */
  knownRelays(): Register {
    return this.register(this.rules, 2);
  }

  hookTerms(): Register {
    return this.register(this.hooks, 0);
  }

  /** The loads that commit hooks are serving. */
  hookLoads(): Register {
    return this.register(this.#topic("hook-loads", { partitions: 1, capped: true }), 0);
  }

  /** Its calls time out well within a lease, so that one lost reply does not cost the lease. */
  register(topic: Topic, partition: number, leaseMs = 5_000): Register {
    return new IggyRegister(topic, partition, Math.max(500, leaseMs * 0.3));
  }

  scratch(name: string): Topic {
    return this.#topic(`scratch.${name}`, { partitions: 1 });
  }

  async list(kind: "group" | "relay"): Promise<string[]> {
    return this.namesIn(await this.topicNames(), kind);
  }

  /** Of the whole stream. */
  async topicNames(): Promise<string[]> {
    return (await unlessMissing(this.#presence.confirm("", () => this.broker.listTopics()))) ?? [];
  }

  namesIn(topics: readonly string[], kind: "group" | "relay" | "letters"): string[] {
    const prefix = `${this.records.name}.${kind}.`;
    return topics.flatMap((name) => (name.startsWith(prefix) ? [name.slice(prefix.length)] : [])).sort();
  }

  close(): Promise<void> {
    return this.broker.close();
  }

  #topic(suffix: string, spec: Omit<TopicSpec, "name">): Topic {
    return new Topic(this.broker, { ...spec, name: `${this.#settings.topic}.${suffix}` }, this.#logger, this.#presence);
  }
}
