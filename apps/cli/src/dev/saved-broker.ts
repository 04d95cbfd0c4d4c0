/**
 * Keeps a copy of `dev`'s broker in a file, so that a restart stops no listener. After a kill the copy may be a moment
 * old, which the feed takes as a restore of Iggy from a backup.
 */

import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isRegister, Partition, type Streams } from "@kova-feed/iggy-model";
import { FeedError, type Logger } from "@kova-feed/protocol";
import { Count, messageOf, OutageTracker, parseJson, readStored, sleep, Version } from "@kova-feed/runtime";
import { Type } from "@sinclair/typebox";

const Text = Type.String();
const MessageSchema = Type.Object({
  header: Type.Object({ offset: Count, timestamp: Count }),
  payload: Text,
  user_headers: Type.Unknown(),
});
const SavedBrokerSchema = Type.Object({
  v: Version,
  topics: Type.Array(
    Type.Object({
      stream: Text,
      name: Text,
      options: Type.Record(Text, Text),
      partitions: Type.Array(Type.Array(MessageSchema)),
    }),
  ),
});

const LOOK_EVERY_MS = 250;
/** Leases are renewed all the time, which is no reason to write the file as often. */
const SAVE_LEASES_EVERY_MS = 10_000;
/** A save holds everything up, so it may take only this share of the time. */
const MOST_OF_THE_TIME = 0.05;

export function readBroker(path: string): Streams {
  const streams: Streams = new Map();
  if (!existsSync(path)) return streams;
  const saved = readStored(SavedBrokerSchema, parseJson(readFileSync(path, "utf8")), `saved broker in ${path}`);
  for (const { stream, name, options, partitions } of saved.topics) {
    const topic = { name, options, partitions: partitions.map(Partition.of), createdAtMs: 0 };
    streams.set(stream, (streams.get(stream) ?? new Map()).set(name, topic));
  }
  return streams;
}

/** Saves until the signal aborts, and then once more. A failure is logged, and ends nothing. */
export async function keepSaving(streams: Streams, path: string, logger: Logger, signal: AbortSignal): Promise<void> {
  const outages = new OutageTracker(logger, "The broker is saved again.");
  let saved = { state: "", atMs: 0, tookMs: 0 };
  for (let isLast = false; !isLast; ) {
    await sleep(Math.max(LOOK_EVERY_MS, saved.tookMs / MOST_OF_THE_TIME), signal);
    isLast = signal.aborted;
    const state = stateOf(streams);
    const atMs = performance.now();
    if (!isLast && state === saved.state && atMs - saved.atMs < SAVE_LEASES_EVERY_MS) continue;
    try {
      save(streams, path);
      outages.cleared();
    } catch (error) {
      const reason = `The broker cannot be saved (${messageOf(error)}), so a restart will forget it.`;
      outages.failed(new FeedError("SPOOL_UNUSABLE", reason, "Set XDG_STATE_HOME to a directory that you can write."));
    }
    saved = { state, atMs, tookMs: performance.now() - atMs };
  }
}

/** It changes with each new topic, record, notice and lease. */
function stateOf(streams: Streams): string {
  const topics = [...streams.values()].flatMap((each) => [...each.values()]);
  return topics
    .map((topic) => topic.partitions.map(({ nextOffset }) => (isRegister(topic) ? nextOffset > 0 : nextOffset)))
    .join();
}

function save(streams: Streams, path: string): void {
  const topics = [...streams].flatMap(([stream, own]) =>
    [...own.values()].map(({ name, options, partitions }) => ({
      stream,
      name,
      options,
      partitions: partitions.map(({ messages }) => messages),
    })),
  );
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, JSON.stringify({ v: 1, topics }), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
