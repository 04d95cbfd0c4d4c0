/**
 * What three nodes make of the one store: who leads, and how much each of the others has heard. The metadata and every
 * partition have a leader of their own, which is node 0 at first. Nothing is copied: all follows from the nodes' outages.
 */

import { clock } from "@kova-feed/runtime";
import type { Partition } from "./topics.ts";

export const NODES = 3;
const ELECTION_MS = 6_000;
/** A follower hears of a commit with the next send, or after this. */
const BROADCAST_MS = 500;
/** A node that is back takes itself for what it was, for this long. */
const CATCH_UP_MS = 1_000;

interface Outage {
  node: number;
  fromMs: number;
  untilMs: number;
}

export class ClusterModel {
  readonly addresses: string[];
  /** The operator's `default_replication_factor`, which 0.10 has. The first so many nodes store every partition. */
  readonly copies: number;
  readonly #outages: Outage[] = [];
  readonly #leaders = new WeakMap<object, { node: number; sinceMs: number }>();

  /** Each node's `host:port`, for the roster. */
  constructor(addresses: string[], copies = NODES) {
    this.copies = copies;
    this.addresses = addresses;
    this.leaderOf(this);
  }

  isUp(node: number): boolean {
    return !this.#outages.some((outage) => outage.node === node && outage.untilMs === Infinity);
  }

  /** For a kill and a freeze alike. */
  goes(node: number): void {
    if (this.isUp(node)) this.#outages.push({ node, fromMs: clock.wallTime(), untilMs: Infinity });
  }

  returns(node: number): void {
    for (const outage of this.#outages)
      if (outage.node === node) outage.untilMs = Math.min(outage.untilMs, clock.wallTime());
  }

  /** Of a partition, or with the cluster itself, of the metadata. It may be down. */
  leaderOf(group: object): number {
    const nowMs = clock.wallTime();
    for (let leader = this.#leaders.get(group) ?? { node: 0, sinceMs: nowMs }; ; ) {
      this.#leaders.set(group, leader);
      const electionAfter = ({ fromMs }: Outage) => Math.max(fromMs, leader.sinceMs) + ELECTION_MS;
      const lost = this.#outages.find(
        (each) => each.node === leader.node && electionAfter(each) <= Math.min(nowMs, each.untilMs),
      );
      if (!lost) return leader.node;
      leader = { node: (leader.node + 1) % this.membersOf(group).length, sinceMs: electionAfter(lost) };
    }
  }

  membersOf(group: object): number[] {
    return Array.from({ length: group === this ? NODES : this.copies }, (_, node) => node);
  }

  takesWrites(node: number, group: object): boolean {
    const members = this.membersOf(group);
    const hasQuorum = members.filter((each) => this.isUp(each)).length > members.length / 2;
    return this.leaderOf(group) === node && hasQuorum && this.knowsUntilMs(node) === Infinity;
  }

  /** Infinity, unless the node has only just come back. */
  knowsUntilMs(node: number): number {
    return (
      this.#outages.find((each) => each.node === node && clock.wallTime() < each.untilMs + CATCH_UP_MS)?.fromMs ??
      Infinity
    );
  }

  /** The offset before which the node serves the partition. */
  endAt(node: number, partition: Partition): number {
    if (!this.membersOf(partition).includes(node)) return 0;
    const leader = this.leaderOf(partition);
    const knowsUntilMs = this.knowsUntilMs(node);
    const sentAtMs = (partition.messages.at(-1)?.header.timestamp ?? 0) / 1000;
    const firstFrom = (atMs: number) => partition.poll("timestamp", atMs * 1000, 1)[0]?.header.offset ?? Infinity;
    if (knowsUntilMs < Infinity) return firstFrom(knowsUntilMs - BROADCAST_MS);
    const heardUntilMs = Math.min(clock.wallTime(), this.knowsUntilMs(leader));
    const isElectedSince = (this.#leaders.get(partition)?.sinceMs ?? 0) > sentAtMs;
    return node === leader || isElectedSince || sentAtMs + BROADCAST_MS <= heardUntilMs
      ? Infinity
      : firstFrom(sentAtMs - 1e-4);
  }
}
