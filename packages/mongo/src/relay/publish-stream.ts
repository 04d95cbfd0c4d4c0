/**
 * The relay's main loop: from the change stream, through the translator, into the send queue. It decides where the loop
 * may pause. A stop and a chunk of snapshots both wait for a point between two lsns, so that nothing has been published
 * beyond the resume point.
 */

import type { ChangeStream, EventGroup } from "@kova-feed/change-stream";
import type { Notice } from "@kova-feed/protocol";
import { AbortScope, clock } from "@kova-feed/runtime";
import type { FirstLoad } from "../backfill/first-load.ts";
import type { SnapshotTask } from "../backfill/schedule.ts";
import type { Checkpointer } from "./checkpointer.ts";
import type { SendQueue } from "./send-queue.ts";
import type { Translated, Translator } from "./translator.ts";

interface PublishOptions {
  stream: ChangeStream<Translated>;
  translator: Translator;
  queue: SendQueue;
  checkpointer: Checkpointer;
  snapshotTasks: readonly SnapshotTask[];
  load: FirstLoad;
  /** Aborts when the lease is to be given up. */
  leaving: AbortSignal;
  onBatch(): void;
  /** The checkpoint passes a drop or a rename only after this. */
  onNotice(notice: Notice): Promise<void>;
}

/** During a first load, changes gather up to this size, so that MongoDB is asked once about many. */
const UNMARKED_BYTES = 2 ** 20;

/** Returns once `leaving` has aborted and Iggy has confirmed everything. */
export async function publishStream(options: PublishOptions): Promise<void> {
  const { stream, translator, queue, checkpointer, snapshotTasks, load, leaving, onBatch, onNotice } = options;
  using reading = new AbortScope(queue.broken);
  leaving.addEventListener("abort", () => stream.unsettled || reading.abort());

  let batches = 0;
  let last = { lsn: -1, timeMs: checkpointer.currentAsOfMs };
  const unmarked: EventGroup<Translated>[] = [];
  let unmarkedBytes = 0;
  const publishUnmarked = async () => {
    const groups = unmarked.splice(0);
    unmarkedBytes = 0;
    const marks = await load.marksFor(
      groups.map(({ values }) => values.at(-1)?.key),
      last.lsn,
    );
    for (const [index, group] of groups.entries()) {
      const notice = translator.publish(group, queue.push, marks[index]);
      if (notice) await onNotice(notice);
    }
  };
  const advance = async (asOfMs = last.timeMs) => {
    if (unmarked.length > 0) await publishUnmarked();
    return checkpointer.advance(stream.point, asOfMs);
  };

  for await (const { groups, empty } of stream.batches(reading.signal)) {
    // A stream's first batch may be empty whatever waits.
    if (empty && batches++ > 0 && queue.length === 0) checkpointer.progressed();
    onBatch();
    // At most one chunk of each task for a batch.
    let due = snapshotTasks.filter(({ dueInMs }) => dueInMs <= 0);
    for (const group of groups) {
      if (group.lsn !== last.lsn && leaving.aborted) {
        await advance();
        return queue.flushed();
      }
      if (due.length > 0 && group.lsn !== last.lsn) {
        for (const task of due) await task.step(await advance());
        due = [];
      }
      last = group;
      if (load.running) {
        unmarked.push(group);
        for (const { payload } of group.values) unmarkedBytes += payload.length;
        if (unmarkedBytes >= UNMARKED_BYTES) await publishUnmarked();
      } else {
        const notice = translator.publish(group, queue.push);
        if (notice) await onNotice(notice);
      }
      if (queue.wantsPause) await queue.room();
    }
    const point = await advance(empty ? clock.wallTime() : last.timeMs);
    if (last.lsn > point.lsn) continue;
    if (leaving.aborted) break;
    for (const task of due) await task.step(point);
  }
  await queue.flushed();
}
