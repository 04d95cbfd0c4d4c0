/**
 * Decides whether a topic still holds what Iggy confirmed to this publisher. Iggy says nothing of a purge or a restore,
 * and gives the same offsets out again.
 *
 * For each partition it keeps one message that was seen there, and how many were confirmed after it. A message that is
 * seen becomes that anchor only with the next confirmation, since until then it may not be on Iggy's disk.
 */

import { type MessageId, sleep } from "@kova-feed/runtime";
import { requireCurrent } from "../broker.ts";
import { lastOffsetIn, stillHolds } from "../fingerprint.ts";
import { ABSENCE_CONFIRMED_AFTER_MS } from "../presence.ts";
import type { Topic } from "../topic.ts";
import type { PartitionEnd } from "./published-ends.ts";

const NOTHING: PartitionEnd = { sent: 0 };

/** The partition's last message, and the counts and end for which it was found sound. */
interface Look {
  last: MessageId | undefined;
  counts: string;
  end: PartitionEnd;
}

/** For each partition that has lost something, the offset before which the loss lies. */
export type Losses = Map<number, number>;

export class ConfirmedLog {
  readonly #topic: Topic;
  readonly #ends: PartitionEnd[];
  readonly #looks = new Map<number, Look>();
  #short = false;

  constructor(topic: Topic, ends: readonly PartitionEnd[] = []) {
    this.#topic = topic;
    this.#ends = [...ends];
  }

  /** Whether a loss or damage has been seen, even if it is not confirmed yet. */
  get suspect(): boolean {
    return this.#short || this.#topic.seemsDamaged;
  }

  get ends(): PartitionEnd[] {
    return Array.from(this.#ends, (end) => end ?? NOTHING);
  }

  /** Call before a send, and call the result once Iggy has confirmed it. */
  sending(partition: number, count: number): () => void {
    const seen = this.#looks.get(partition)?.last;
    return () => {
      const { last, sent } = this.#ends[partition] ?? NOTHING;
      const isLater = seen !== undefined && seen[0] > (last?.[0] ?? -1) && seen === this.#looks.get(partition)?.last;
      const beyond = isLater ? Math.max(0, lastOffsetOf({ last, sent }) - seen[0]) : sent;
      this.#ends[partition] = { last: isLater ? seen : last, sent: beyond + count };
    };
  }

  /** Rejects with DAMAGED too. Unless `thoroughly`, a partition whose counts have not moved is taken as unchanged. */
  async seemsShort(thoroughly: boolean, signal: AbortSignal): Promise<boolean> {
    if (thoroughly) this.#looks.clear();
    return (await this.#look(signal)).size > 0;
  }

  /** Only what is still missing at a second look. */
  async findLosses(signal: AbortSignal): Promise<Losses> {
    if (!(await this.seemsShort(true, signal))) return new Map();
    requireCurrent(this.#topic);
    await sleep(ABSENCE_CONFIRMED_AFTER_MS, signal);
    const losses = await this.#look(signal);
    if (losses.size > 0) requireCurrent(this.#topic);
    return losses;
  }

  /** The losses have been reported, so these partitions start afresh. */
  accept(losses: Losses): void {
    for (const partition of losses.keys()) this.#ends[partition] = NOTHING;
    this.#short = false;
  }

  async #look(signal: AbortSignal): Promise<Losses> {
    // Taken first: a send that is confirmed during the look need not show in it.
    const ends = this.ends;
    const partitions = (await this.#topic.requireReadable({ signal }))?.partitions ?? [];
    const losses: Losses = new Map();
    for (let partition = 0; partition < Math.max(ends.length, partitions.length); partition++) {
      const [end = NOTHING, info = { currentOffset: 0, messages: 0 }] = [ends[partition], partitions[partition]];
      const [counts, known] = [`${info.currentOffset} ${info.messages}`, this.#looks.get(partition)];
      if (known?.counts === counts && known.end === end) continue;
      const log = this.#topic.log(partition);
      const last = info.messages > 0 ? await log.last({ signal }) : undefined;
      const isLongEnough = lastOffsetIn(info, last) >= lastOffsetOf(end);
      if (isLongEnough && (!end.last || (await stillHolds(log, end.last, signal)))) {
        this.#looks.set(partition, { last: last && [last.offset, last.stamp], counts, end });
        continue;
      }
      this.#looks.delete(partition);
      const [newer] = await log.poll({ stamp: (end.last?.[1] ?? 0) + 1 }, 1, { signal });
      losses.set(partition, newer?.offset ?? (last ? last.offset + 1 : 0));
    }
    this.#short = losses.size > 0;
    return losses;
  }
}

function lastOffsetOf({ last, sent }: PartitionEnd): number {
  return (last?.[0] ?? -1) + sent;
}
