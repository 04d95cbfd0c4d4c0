import { type Hello, lsnOf } from "@kova-feed/change-stream";
import { Loader, relayOrigin, storedLoads } from "@kova-feed/log";
import type { OutageTracker } from "@kova-feed/runtime";
import type { Checkpointer } from "../relay/checkpointer.ts";
import type { RelayContext } from "../relay/context.ts";
import type { SendQueue } from "../relay/send-queue.ts";
import type { KeyedWrite } from "../relay/translator.ts";
import { MongoSource } from "./mongo-source.ts";
import type { SnapshotTask, SnapshotWriter } from "./snapshot-writer.ts";

interface RelayLoadsOptions {
  context: RelayContext;
  server: Hello;
  writer: SnapshotWriter;
  queue: SendQueue;
  checkpointer: Checkpointer;
  outages: { mongo: OutageTracker; iggy: OutageTracker };
}

export interface RelayLoads {
  loader: Loader<KeyedWrite>;
  task: SnapshotTask;
}

/** Joins a loader to MongoDB, to the relay's checkpoint and to its stream. */
export function relayLoads({ context, server, writer, queue, checkpointer, outages }: RelayLoadsOptions): RelayLoads {
  const { name, store, loadRequests, logger } = context;
  const signal = queue.broken;
  const source = new MongoSource(checkpointer.checkpoint.place, {
    context,
    server,
    writer,
    outages: outages.mongo,
    signal,
  });
  const loader = new Loader({
    name,
    origin: relayOrigin(name),
    source,
    requests: loadRequests,
    records: store.records,
    attachments: store.attachments,
    queue,
    logger,
    askIggy: (call) => outages.iggy.retry(call, signal),
    save: (loads) => checkpointer.save({ ...storedLoads(loads, checkpointer.checkpoint), snapshots: writer.next }),
  });
  const task: SnapshotTask = {
    get dueInMs() {
      return loader.dueInMs;
    },
    step(point) {
      source.point = point;
      return loader.step(lsnOf(point));
    },
  };
  return { loader, task };
}
