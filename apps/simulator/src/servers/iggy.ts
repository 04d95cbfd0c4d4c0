import type { Transport } from "@kova-feed/iggy";
import { brokerOver } from "@kova-feed/iggy";
import type { OpenStore } from "@kova-feed/log";
import { type HookTerm, PartJoiner, Store } from "@kova-feed/log";
import type { FeedRecord, Notice } from "@kova-feed/protocol";
import type { StoredMessage } from "@kova-feed/testkit";
import { ClusterModel, IggyModel, Partition } from "@kova-feed/testkit";
import { Endpoint, type Network, RESET } from "../machine/network.ts";
import type { SimulatedProcess } from "../machine/scheduler.ts";
import type { Plan } from "../plan.ts";
// The model of Iggy on the simulated network. Clients reach it through the real HTTP broker.

export const STREAM = "kova";
export const RECORDS = "changes";
/** Low, so that some records go in parts. */
export const MAX_REQUEST_BYTES = 12_000;

export class SimulatedIggy extends Endpoint {
  readonly model: IggyModel;
  readonly addresses: string[];
  readonly frozenNodes = new Set<number>();
  readonly #network: Network;
  /** For each partition of the records, what has been purged or trimmed from it. */
  readonly #removed: StoredMessage[][] = [];

  constructor(process: SimulatedProcess, network: Network, { dialect, isCluster }: Plan) {
    super(process);
    this.addresses = isCluster ? [0, 1, 2].map((node) => `iggy-${node}.invalid:3000`) : ["iggy.invalid"];
    this.model = new IggyModel(dialect, MAX_REQUEST_BYTES, isCluster ? new ClusterModel(this.addresses) : undefined);
    this.#network = network;
  }

  openStoreFor(client: SimulatedProcess): OpenStore {
    const transportTo = ({ host }: URL): Transport => ({
      send: ({ method, path, headers, body }, onReply, onError) => {
        const node = this.addresses.indexOf(host);
        const serve = async () => {
          while (this.frozenNodes.has(node)) await this.process.sleep(100);
          if (this.model.cluster?.isUp(node) === false) return undefined;
          return this.model.answer({ method, path, authorization: headers.authorization, body, node });
        };
        const route = `${method} ${path}`;
        this.#network.send({
          client,
          server: this,
          route,
          serve,
          onError,
          onReply: (reply) => (reply ? onReply(reply) : onError(RESET)),
        });
        // A request that has left cannot be called back.
        return () => {};
      },
      close: async () => {},
    });
    return async (settings, logger) => new Store(brokerOver(transportTo, settings), settings, logger);
  }

  override crash(): void {
    super.crash();
    this.model.end("crash");
  }

  partitionsOf(topic: string): Partition[] {
    return this.model.topicsOf(STREAM).get(topic)?.partitions ?? [];
  }

  get letterTopics(): string[] {
    return [...this.model.topicsOf(STREAM).keys()].filter((name) => name.startsWith(`${RECORDS}.letters.`));
  }

  /** Call before records are removed, so that the history still knows of them. */
  archive(index: number, beforeOffset = Infinity): void {
    const messages = this.partitionsOf(RECORDS)[index]?.messages ?? [];
    this.#removed[index] ??= [];
    this.#removed[index].push(...messages.filter(({ header }) => header.offset < beforeOffset));
  }

  purge(topic: string, how: "purge" | "delete"): void {
    const partitions = this.partitionsOf(topic);
    if (topic === RECORDS) for (const index of partitions.keys()) this.archive(index);
    // 0.10 has no purge. An operator deletes the topic there, and may make it anew at once.
    if (this.model.dialect === "0.10") for (const partition of partitions) partition.delete();
    if (how === "delete") this.model.topicsOf(STREAM).delete(topic);
    else for (const index of partitions.keys()) partitions[index] = new Partition();
  }

  trim(index: number, beforeOffset: number): void {
    this.archive(index, beforeOffset);
    this.partitionsOf(RECORDS)[index]?.trimBefore(beforeOffset);
  }

  /** Each partition in order, with its repeats, and with parts joined. */
  get records(): FeedRecord[] {
    return this.partitionsOf(RECORDS).flatMap(({ messages }, index) => {
      const joiner = new PartJoiner<undefined>();
      return [...(this.#removed[index] ?? []), ...messages].flatMap((message) => {
        const record = parsed<FeedRecord>(message);
        const whole = record.part && joiner.add(record.part, undefined, { subject: undefined, stamp: 0 });
        return whole ? JSON.parse(whole.toString()) : record.part ? [] : record;
      });
    });
  }

  /** Whether the newest message of some partition is a snapshot record. */
  get endsWithSnapshot(): boolean {
    const newest = this.partitionsOf(RECORDS).flatMap(({ messages }) => messages.slice(-1));
    return newest.some((message) => parsed<FeedRecord>(message).snapshot);
  }

  /** As of the last entry that won its race. */
  get hookTerms(): HookTerm[] {
    const [{ messages = [] } = {}] = this.partitionsOf(`${RECORDS}.hooks`);
    const entryOf = parsed<{ at: number; value: { terms: HookTerm[] } }>;
    const last = messages.findLast((message) => entryOf(message).at === message.header.offset);
    return last ? entryOf(last).value.terms : [];
  }

  get notices(): Notice[] {
    return this.partitionsOf(`${RECORDS}.notices`).flatMap(({ messages }) => messages.map(parsed<Notice>));
  }
}

function parsed<T>({ payload }: StoredMessage): T {
  return JSON.parse(Buffer.from(payload, "base64").toString());
}
