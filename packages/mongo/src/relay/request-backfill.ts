import { randomUUID } from "node:crypto";
import type { Store } from "@kova-feed/iggy";
import { readLease } from "@kova-feed/lease";
import { FeedError, type Logger } from "@kova-feed/protocol";
import {
  type BackfillProgress,
  type BackfillRequest,
  BackfillRequestSchema,
  isNamespacePattern,
  RelayCheckpointSchema,
  readStored,
  sleep,
  Trouble,
} from "@kova-feed/protocol/internal";

export interface BackfillOrder {
  ns: string;
  /** Documents a second. */
  rate?: number | undefined;
  /** Needed when several relays publish to the topic. */
  relay?: string | undefined;
  logger: Logger;
  signal: AbortSignal;
}

const LOOK_EVERY_MS = 250;
const SILENT_AFTER_MS = 10_000;

/** Leaves a request for the active relay, or finds the same one under way, and follows it to its end. */
export async function* requestBackfill(store: Store, order: BackfillOrder): AsyncGenerator<BackfillProgress> {
  const { ns, logger, signal } = order;
  if (!isNamespacePattern(ns) || ns.endsWith(".*")) {
    throw new FeedError("BAD_OPTION", `${JSON.stringify(ns)} is not one collection.`, 'Write it like "db.orders".');
  }
  const registers = store.relay(await relayNameIn(store, order.relay));
  const trouble = new Trouble(logger, "The backfill can be followed again.");
  const look = async () => {
    const { value, writtenAtMs = 0 } = await readLease(registers.lease);
    const progress = value && readStored(RelayCheckpointSchema, value.checkpoint, "relay's checkpoint").backfill;
    return { progress, silent: Date.now() - writtenAtMs > SILENT_AFTER_MS };
  };
  const read = async () => {
    const { version, value } = await registers.backfill.read();
    return { version, request: value ? readStored(BackfillRequestSchema, value, "backfill request") : undefined };
  };

  let id: string | undefined;
  while (!id) {
    const [{ version, request: earlier }, { progress }] = [await read(), await look()];
    const unfinished = earlier && (earlier.id !== progress?.id || progress.state === "running") ? earlier : undefined;
    if (unfinished && unfinished.ns !== ns) {
      const fix = "One runs at a time: ask for that one again to follow it to its end.";
      throw new FeedError("BUSY", `A backfill of ${unfinished.ns} is under way.`, fix);
    }
    const request: BackfillRequest = { v: 1, id: unfinished?.id ?? randomUUID(), ns, rate: order.rate };
    if (await registers.backfill.write(version, request)) id = request.id;
  }

  for (let seen = false; !signal.aborted; await sleep(LOOK_EVERY_MS, signal)) {
    const { progress } = await trouble.retry(async () => {
      const looked = await look();
      const fix = "The backfill goes on when one starts.";
      if (looked.silent) throw new FeedError("BUSY", "No relay is running.", fix);
      return looked;
    }, signal);
    if (progress?.id !== id) {
      if (seen)
        throw new FeedError(
          "BUSY",
          "Another backfill began before this one's result was seen.",
          "See the relay's log.",
        );
      continue;
    }
    seen = true;
    if (progress.problem) throw new FeedError("BACKFILL_FAILED", progress.problem.reason, progress.problem.fix);
    yield progress;
    if (progress.state === "done") return;
  }
}

async function relayNameIn(store: Store, wanted: string | undefined): Promise<string> {
  const names = await store.list("relay");
  const [only] = wanted === undefined ? names : names.filter((name) => name === wanted);
  if (only !== undefined && (wanted !== undefined || names.length === 1)) return only;
  throw names.length === 0
    ? new FeedError("NOT_FOUND", "No relay has published to this topic.", "Start `kova-feed relay` first.")
    : new FeedError("BAD_OPTION", `This topic's relays are ${names.join(", ")}.`, "Name one with --relay.");
}
