/**
 * The relay's main loop: from the change stream, through the translator, into the send queue. It decides where the loop
 * may pause. A stop and a chunk of snapshots both wait for a point between two lsns, so that nothing has been published
 * beyond the resume point.
 */

import type { ChangeStream, ClusterTime, EventGroup } from "@kova-feed/change-stream";
import type { Loader } from "@kova-feed/log";
import type { Notice } from "@kova-feed/protocol";
import { AbortScope } from "@kova-feed/runtime";
import type { SnapshotTask } from "../backfill/snapshot-writer.ts";
import type { Checkpointer } from "./checkpointer.ts";
import type { EarlyImages } from "./early-images.ts";
import type { SendQueue } from "./send-queue.ts";
import { type KeyedWrite, keyedWriteOf, type Translated, type Translator } from "./translator.ts";

interface PublishOptions {
  stream: ChangeStream<Translated>;
  translator: Translator;
  earlyImages: EarlyImages;
  queue: SendQueue;
  checkpointer: Checkpointer;
  snapshotTasks: readonly SnapshotTask[];
  loader: Loader<KeyedWrite>;
  /** Aborts when the lease is to be given up. */
  leaving: AbortSignal;
  /** No write after this time is published, and the checkpoint does not pass it. */
  until: ClusterTime | undefined;
  /** Runs before a batch's events are translated. */
  onBatch(): Promise<void>;
  /** The next event is translated, and the checkpoint passes a drop or a rename, only after this. */
  onNotice(notice: Notice, time: ClusterTime): Promise<void>;
}

export interface StreamEnd {
  cause: "leaving" | "until";
  /** Of the last event that was handed on, or -1. */
  lastLsn: number;
}

/** During a load, changes gather up to this size, so that MongoDB is asked once about many. */
const UNMARKED_BYTES = 2 ** 20;

/** Returns once Iggy has confirmed everything. */
export async function publishStream(options: PublishOptions): Promise<StreamEnd> {
  const { stream, translator, queue, checkpointer, snapshotTasks, loader, leaving, until, onBatch, onNotice } = options;
  using reading = new AbortScope(queue.broken);
  leaving.addEventListener("abort", () => stream.unsettled || reading.abort(), { signal: reading.signal });

  let batches = 0;
  let last = { lsn: -1, timeMs: checkpointer.currentAsOfMs };
  const unmarked: EventGroup<Translated>[] = [];
  let unmarkedBytes = 0;
  const publishUnmarked = async () => {
    if (unmarked.length === 0) return;
    const groups = unmarked.splice(0);
    unmarkedBytes = 0;
    const marks = await loader.marksFor(groups.map(keyedWriteOf), last.lsn);
    for (const [index, group] of groups.entries()) {
      const notice = translator.publish(group, queue.push, marks[index]);
      if (notice) await onNotice(notice, group.time);
    }
  };
  const advance = async (asOfMs = last.timeMs) => {
    await publishUnmarked();
    return checkpointer.advance(stream.point, asOfMs);
  };
  const end = async (cause: StreamEnd["cause"]) => {
    await publishUnmarked();
    await queue.flushed();
    return { cause, lastLsn: last.lsn };
  };

  for await (const { groups, empty } of stream.batches(reading.signal)) {
    // A stream's first batch may be empty whatever waits.
    if (empty && batches++ > 0 && queue.length === 0) checkpointer.progressed();
    await onBatch();
    // At most one chunk of each task for a batch.
    let due = snapshotTasks.filter(({ dueInMs }) => dueInMs <= 0);
    for (const group of groups) {
      if (until !== undefined && group.time > until) return await end("until");
      if (group.lsn !== last.lsn && leaving.aborted) {
        await advance();
        return await end("leaving");
      }
      if (due.length > 0 && group.lsn !== last.lsn) {
        for (const task of due) await task.step(await advance());
        due = [];
      }
      last = group;
      if (options.earlyImages.mayFill(group)) await options.earlyImages.fill(group);
      if (loader.watchesWrites) {
        unmarked.push(group);
        for (const { payload } of group.values) unmarkedBytes += payload.length;
        const isNotice = group.values[0]?.op === undefined;
        if (isNotice || unmarkedBytes >= UNMARKED_BYTES) await publishUnmarked();
      } else {
        const notice = translator.publish(group, queue.push);
        if (notice) await onNotice(notice, group.time);
      }
      if (queue.wantsPause) await queue.room();
    }
    if (until !== undefined && BigInt(stream.point.through) >= until) return await end("until");
    const point = await advance(stream.currentAsOfMs(empty) ?? last.timeMs);
    if (last.lsn > point.lsn) continue;
    if (leaving.aborted) break;
    for (const task of due) await task.step(point);
  }
  return await end("leaving");
}
