import type { Notice } from "@kova-feed/protocol";

/** One message on its way to Iggy. */
export interface Item {
  payload: Buffer;
  header: string;
  /** The second header. Only the relay sets one, so no spool holds it. */
  meta?: string | undefined;
  /** For a record, where `,"before":` starts. 0 marks a notice. */
  beforeAt: number;
}

export function noticeItem(notice: Notice, header: string): Item {
  return { payload: Buffer.from(JSON.stringify(notice)), header, beforeAt: 0 };
}

/** Roughly what an item takes in memory. */
export function sizeOf(item: Item): number {
  return item.payload.length + 256;
}
