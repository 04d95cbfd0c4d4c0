/**
 * Notices a partition whose messages Iggy counts but does not serve. After a write that a full disk has torn, Iggy goes
 * on confirming sends, and every poll past the tear comes back empty, just like a poll at the end of a sound log.
 */
import { FeedError } from "@kova-feed/protocol";
import { sleep } from "@kova-feed/runtime";
import { type CallOptions, type PartitionInfo, requireCurrent } from "./broker.ts";
import type { Log } from "./log.ts";
import { ABSENCE_CONFIRMED_AFTER_MS } from "./presence.ts";

/** How many of the counted messages cannot be there. Offsets that Iggy skipped after a crash are not counted. */
async function unservedIn(
  log: Log,
  { currentOffset, messages }: PartitionInfo,
  options?: CallOptions,
): Promise<number> {
  if (messages === 0 || (await log.poll({ offset: currentOffset }, 1, options)).length > 0) return 0;
  const [[first], last] = [await log.poll({ offset: 0 }, 1, options), await log.last(options)];
  return Math.max(0, messages - (first && last ? last.offset - first.offset + 1 : 0));
}

export class DamageCheck {
  readonly #topic: string;
  /** For each partition, the state in which it was last examined, and how many messages were not served. */
  readonly #found = new Map<number, { state: string; unserved: number }>();
  readonly #suspects = new Set<number>();

  constructor(topic: string) {
    this.#topic = topic;
  }

  get suspected(): boolean {
    return this.#suspects.size > 0;
  }

  /** Rejects with DAMAGED. `restarts` is any number that changes when Iggy restarts. */
  async require(
    log: Log,
    partition: number,
    counts: PartitionInfo,
    restarts: number,
    options?: CallOptions,
  ): Promise<void> {
    const state = `${counts.currentOffset} ${counts.messages} ${restarts}`;
    const known = this.#found.get(partition);
    // Damage is examined anew each time: a topic that was deleted and made again can come to the very same counts.
    const isKnownSound = known?.state === state && known.unserved === 0;
    let unserved = isKnownSound ? 0 : await unservedIn(log, counts, options);
    if (unserved > 0 && !known?.unserved) {
      this.#suspects.add(partition);
      // A send or a purge under way looks the same for a moment.
      await sleep(ABSENCE_CONFIRMED_AFTER_MS, options?.signal);
      const isSameLog = (await log.describe(options)).currentOffset >= counts.currentOffset;
      unserved = isSameLog ? await unservedIn(log, counts, options) : 0;
    }
    if (unserved > 0 && !known?.unserved) requireCurrent(log);
    this.#found.set(partition, { state, unserved });
    if (unserved === 0) return void this.#suspects.delete(partition);
    const where = `partition ${partition} of the topic "${this.#topic}"`;
    throw new FeedError(
      "DAMAGED",
      `Iggy counts ${counts.messages} messages in ${where} and serves only ${counts.messages - unserved}, as after a full disk.`,
      "Make room on Iggy's disk, then restore Iggy from a backup or delete that topic. See docs/guides/recovery.md.",
    );
  }
}
