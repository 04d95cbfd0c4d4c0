import { isDeepStrictEqual } from "node:util";
import { type Hello, hello, type Selection } from "@kova-feed/change-stream";
import type { Deployment } from "@kova-feed/log";
import { isFeedError, type Problem } from "@kova-feed/protocol";
import { clock, type OutageTracker, WaitList } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import { askShardFacts, type ShardFacts } from "../shard-facts.ts";
import { deploymentOf } from "./deployment.ts";

const ASK_EVERY_MS = 2_000;
/** A replica set rarely becomes a shard, and a question that is refused goes into its log. */
const ASK_FOR_SHARDS_EVERY_MS = { inCluster: 4_000, otherwise: 60_000 };
const NO_MAJORITY_AFTER_MS = 10_000;

const NO_MAJORITY = {
  code: "NO_MAJORITY",
  reason: "Writes are not reaching a majority of the replica set, and only those that do are published.",
  fix: "Bring back the members that are down.",
};
const NO_PRIMARY = {
  code: "NO_PRIMARY",
  reason: "The last relay's MongoDB member is not primary, and no other relay has taken over.",
  fix: "Check that the replica set has a majority and a primary, and that a relay runs for that member.",
};

interface Server {
  client: MongoClient;
  selection: Selection;
  first: Hello;
  shardFacts: ShardFacts;
  clusterId: string | undefined;
}

/** Whether this relay's server is primary, and which shards it knows. A stream goes on after a step-down, so it has to be asked. */
export class PrimaryMonitor {
  /** Rings after each answer. */
  readonly changed = new WaitList();
  /** As the server last described it. The object stays the same while nothing changes. */
  deployment: Deployment = { members: [] };
  shardFacts: ShardFacts;
  readonly #server: Server;
  readonly #outages: OutageTracker;
  #last: Hello | undefined;
  #committedAtMs = clock.now();
  #askedForShardsAtMs = clock.now();

  constructor(server: Server, outages: OutageTracker) {
    this.#server = server;
    this.shardFacts = server.shardFacts;
    this.#describe(server.first);
    this.#last = server.first;
    this.#outages = outages;
  }

  get isRouter(): boolean {
    return this.shardFacts.role === "router";
  }

  get open(): boolean {
    return this.#last?.primary === true;
  }

  get problem(): Problem | undefined {
    if (!this.open) return this.#outages.problem ?? NO_PRIMARY;
    return clock.now() - this.#committedAtMs > NO_MAJORITY_AFTER_MS ? NO_MAJORITY : undefined;
  }

  /** Asks until the signal aborts, and at once when the driver sees the set change. Rejects if asking cannot work. */
  async watch(signal: AbortSignal): Promise<void> {
    const due = new WaitList();
    let stale = false;
    this.#server.client.on("topologyDescriptionChanged", () => {
      stale = true;
      due.wake();
    });
    while (!signal.aborted) {
      stale = false;
      const answer = await this.#ask(signal);
      if (signal.aborted) return;
      if (!answer || answer.committed >= answer.now || answer.committed !== this.#last?.committed) {
        this.#committedAtMs = clock.now();
      }
      this.#last = answer;
      if (answer) this.#describe(answer);
      this.changed.wake();
      if (answer) await this.#askForShards(answer, signal);
      await due.wait(signal, stale || !answer ? 50 : ASK_EVERY_MS);
    }
  }

  /** A failure leaves what is known as it is. The stream or `hello` shows its cause. */
  async #askForShards(answer: Hello, signal: AbortSignal): Promise<void> {
    const { client, selection } = this.#server;
    const isInCluster = !["replica set", "unknown"].includes(this.shardFacts.role);
    if (clock.now() - this.#askedForShardsAtMs < ASK_FOR_SHARDS_EVERY_MS[isInCluster ? "inCluster" : "otherwise"])
      return;
    this.#askedForShardsAtMs = clock.now();
    this.shardFacts = await askShardFacts(client, answer, selection, signal).catch(() => this.shardFacts);
    this.#describe(answer);
  }

  #describe(answer: Hello): void {
    const deployment = deploymentOf(answer, this.shardFacts, this.#server.clusterId);
    if (!isDeepStrictEqual(deployment, this.deployment)) this.deployment = deployment;
  }

  async #ask(signal: AbortSignal): Promise<Hello | undefined> {
    try {
      const answer = await hello(this.#server.client, signal);
      this.#outages.cleared();
      return answer;
    } catch (error) {
      if (signal.aborted) return undefined;
      if (!isFeedError(error) || !error.retriable) throw error;
      this.#outages.failed(error);
      return undefined;
    }
  }
}
