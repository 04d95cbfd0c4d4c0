import type { Outgoing } from "@kova-feed/log";
import { META_HEADER_KEY, wireBytes } from "@kova-feed/log";
import { HEADER_KEY } from "@kova-feed/protocol";

const PAYLOAD_START = Buffer.from('{"payload":"');

/** A key or a value as Iggy stores it, one character for each byte: 2 for "string", a length of 32 bits, and the text. */
const fieldOf = (text: string) => `\x02${String.fromCharCode(text.length)}\0\0\0${text}`;
const [KEY, META_KEY] = [fieldOf(HEADER_KEY), fieldOf(META_HEADER_KEY)];

/** Iggy takes headers as JSON too, and stores the same bytes for them, but takes far longer to parse them. */
function headersOf(header: string, meta: string | undefined): string {
  return btoa(KEY + fieldOf(header) + (meta === undefined ? "" : META_KEY + fieldOf(meta)));
}

/** Written piece by piece: `JSON.stringify` would scan every base64 character for escapes. */
export function sendBody(partition: number, messages: readonly Outgoing[]): Buffer {
  const id = Buffer.alloc(4);
  id.writeUInt32LE(partition);
  const body = Buffer.allocUnsafe(messages.reduce((sum, message) => sum + wireBytes(message), 100));
  let at = body.write(`{"partitioning":{"kind":"partition_id","value":"${id.toString("base64")}"},"messages":[`);
  for (const { payload, header, meta } of messages) {
    body.set(PAYLOAD_START, at);
    at += PAYLOAD_START.length;
    at += body.write(payload.toString("base64"), at, "latin1");
    at += body.write(header === undefined ? '"},' : `","user_headers":"${headersOf(header, meta)}"},`, at, "latin1");
  }
  return body.subarray(0, at - 1 + body.write("]}", at - 1));
}
