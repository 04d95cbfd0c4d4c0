// What a cluster was committing at one moment, and what follows from that. No I/O.

import { findField, int32At, valueAt, valueEnd } from "@kova-feed/codec";
import type { ClusterTime } from "../cluster-time.ts";
import type { ChangeEvent } from "../event.ts";

/**
 * A commit that began after the probe has only times above `from`. One that began before it, and that it does not name,
 * has ended on every shard, at times up to `until`.
 */
export interface Probe {
  from: ClusterTime;
  until: ClusterTime;
  /** By `commitNameAt`, each with the shards on which it is still prepared. */
  committing: ReadonlyMap<string, readonly string[]>;
}

/** Names a transaction alike in an event and in `$currentOp`, whatever else either puts into its `lsid`. */
export function commitNameAt(bytes: Buffer, sessionAt: number, txnNumberAt: number): string {
  const field = (name: string) => {
    const element = findField(bytes, sessionAt, name);
    if (!element) return "";
    const at = valueAt(bytes, element);
    return bytes.toString("hex", at, valueEnd(bytes, bytes[element] as number, at));
  };
  return `${field("id")} ${field("txnUUID")} ${int32At(bytes, txnNumberAt) >>> 0}`;
}

export function commitNameOf({ bytes, sessionAt, txnNumberAt }: ChangeEvent): string {
  return commitNameAt(bytes, sessionAt, txnNumberAt);
}

/** Whether the transaction that has this event first has no part after `probe.until`. */
export function isBoundedBy(probe: Probe, first: { time: ClusterTime; name(): string }): boolean {
  return first.time <= probe.from && (probe.committing.size === 0 || !probe.committing.has(first.name()));
}
