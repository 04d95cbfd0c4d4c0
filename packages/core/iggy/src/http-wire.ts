import type { Outgoing } from "@kova-feed/log";
import { META_HEADER_KEY, wireBytes } from "@kova-feed/log";
import { HEADER_KEY } from "@kova-feed/protocol";

export const KEY = btoa(HEADER_KEY);
export const META_KEY = btoa(META_HEADER_KEY);
export const headerStart = (key: string): string =>
  `{"key":{"kind":"string","value":"${key}"},"value":{"kind":"string","value":"`;
export const HEADER_START = `","user_headers":[${headerStart(KEY)}`;
export const META_START = `"}},${headerStart(META_KEY)}`;

const PAYLOAD_START = Buffer.from('{"payload":"');
/** A header is 255 bytes at most. A buffer of its own for each would cost more than encoding it. */
const scratch = Buffer.alloc(256);
const base64Of = (header: string) => scratch.toString("base64", 0, scratch.write(header, "latin1"));

/** Written piece by piece: `JSON.stringify` would scan every base64 character for escapes. */
export function sendBody(partition: number, messages: readonly Outgoing[]): Buffer {
  const id = Buffer.alloc(4);
  id.writeUInt32LE(partition);
  const body = Buffer.allocUnsafe(messages.reduce((sum, message) => sum + wireBytes(message), 100));
  let at = body.write(`{"partitioning":{"kind":"partition_id","value":"${id.toString("base64")}"},"messages":[`);
  for (const { payload, header, meta } of messages) {
    const second = meta === undefined ? "" : META_START + base64Of(meta);
    body.set(PAYLOAD_START, at);
    at += PAYLOAD_START.length;
    at += body.write(payload.toString("base64"), at, "latin1");
    at += body.write(header === undefined ? '"},' : `${HEADER_START}${base64Of(header)}${second}"}}]},`, at, "latin1");
  }
  return body.subarray(0, at - 1 + body.write("]}", at - 1));
}
