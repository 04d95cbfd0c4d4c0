import type { Notice } from "@kova-feed/protocol";
import { clock, digestOf } from "@kova-feed/runtime";
import { formatHeader, headerPrefix, newHookOrigin } from "./header.ts";

/** One message on its way to Iggy. */
export type QueuedMessage = QueuedRecord | QueuedNotice;

export interface QueuedRecord {
  kind: "record";
  payload: Buffer;
  header: string;
  /** The second header. */
  meta?: string | undefined;
  /** Where `,"before":` starts. */
  beforeAt: number;
}

export interface QueuedNotice {
  kind: "notice";
  payload: Buffer;
  header: string;
}

export function queuedNotice(notice: Notice, header: string): QueuedNotice {
  return { kind: "notice", payload: Buffer.from(JSON.stringify(notice)), header };
}

/** Roughly what an item takes in memory. */
export function sizeOf(item: QueuedMessage): number {
  return item.payload.length + 256;
}

/** A notice that belongs to no publisher's history, with an origin of its own. Two of one `name` are repeats. */
export function standaloneNotice(notice: Notice, name?: string): QueuedNotice {
  const origin = name === undefined ? newHookOrigin() : `h${digestOf(name).slice(0, 16)}`;
  return queuedNotice(notice, formatHeader(headerPrefix(origin, 0), 0, 0, clock.wallTime()));
}
