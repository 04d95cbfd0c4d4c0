import { crc32 } from "node:zlib";
import type { QueuedMessage } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";

export const SEGMENT_START = Buffer.from("kova-spool 1\n");
/**
 * A frame: its body's length and CRC-32. The body: `beforeAt` or 0 for a notice, the headers' length, the headers, the
 * payload. A second header follows the first after a line break.
 */
const FRAME_BYTES = 8;
const BODY_START_BYTES = 5;

export function framesOf(items: readonly QueuedMessage[]): Buffer {
  const headersOf = (item: QueuedMessage) =>
    item.kind === "record" && item.meta ? `${item.header}\n${item.meta}` : item.header;
  const bodyBytes = (item: QueuedMessage) => BODY_START_BYTES + headersOf(item).length + item.payload.length;
  const bytes = Buffer.allocUnsafe(items.reduce((sum, item) => sum + FRAME_BYTES + bodyBytes(item), 0));
  let at = 0;
  for (const item of items) {
    const body = bytes.subarray(at + FRAME_BYTES, at + FRAME_BYTES + bodyBytes(item));
    body.writeUInt32LE(item.kind === "record" ? item.beforeAt : 0);
    const headers = headersOf(item);
    body[4] = headers.length;
    item.payload.copy(body, BODY_START_BYTES + body.write(headers, BODY_START_BYTES, "latin1"));
    bytes.writeUInt32LE(body.length, at);
    bytes.writeUInt32LE(crc32(body), at + 4);
    at += FRAME_BYTES + body.length;
  }
  return bytes;
}

/** Refuses a segment from a later version, which must be kept for that version to send. */
export function checkSegmentVersion(start: Buffer, path: string): void {
  const version = /^kova-spool (\d+)\n/.exec(start.toString("latin1", 0, 32))?.[1];
  if (version === undefined || version === "1") return;
  throw new FeedError("UNKNOWN_FORMAT", `${path} has spool format ${version}.`, "Upgrade kova-feed to read it.");
}

/** The items before the first frame that is torn or damaged, and whether there was none. */
export function readSegment(bytes: Buffer): { items: QueuedMessage[]; whole: boolean } {
  const items: QueuedMessage[] = [];
  let at = SEGMENT_START.length;
  if (!bytes.subarray(0, at).equals(SEGMENT_START)) return { items, whole: false };
  while (at + FRAME_BYTES <= bytes.length) {
    const length = bytes.readUInt32LE(at);
    const body = bytes.subarray(at + FRAME_BYTES, at + FRAME_BYTES + length);
    if (length < BODY_START_BYTES || body.length < length || crc32(body) !== bytes.readUInt32LE(at + 4)) break;
    const payloadAt = BODY_START_BYTES + (body[4] as number);
    const [header = "", meta] = body.toString("latin1", BODY_START_BYTES, payloadAt).split("\n");
    const [beforeAt, payload] = [body.readUInt32LE(0), body.subarray(payloadAt)];
    items.push(
      beforeAt > 0 ? { kind: "record", beforeAt, header, meta, payload } : { kind: "notice", header, payload },
    );
    at += FRAME_BYTES + length;
  }
  return { items, whole: at === bytes.length };
}
