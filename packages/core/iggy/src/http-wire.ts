import type { Message, Outgoing } from "@kova-feed/log";
import { META_HEADER_KEY, wireBytes } from "@kova-feed/log";
import { HEADER_KEY } from "@kova-feed/protocol";

const KEY = btoa(HEADER_KEY);
const META_KEY = btoa(META_HEADER_KEY);
const headerStart = (key: string) => `{"key":{"kind":"string","value":"${key}"},"value":{"kind":"string","value":"`;
const HEADER_START = `","user_headers":[${headerStart(KEY)}`;
const META_START = `"}},${headerStart(META_KEY)}`;

/** Written piece by piece: `JSON.stringify` would scan every base64 character for escapes. */
export function sendBody(partition: number, messages: readonly Outgoing[]): Buffer {
  const id = Buffer.alloc(4);
  id.writeUInt32LE(partition);
  const body = Buffer.allocUnsafe(messages.reduce((sum, message) => sum + wireBytes(message), 100));
  let at = body.write(`{"partitioning":{"kind":"partition_id","value":"${id.toString("base64")}"},"messages":[`);
  for (const { payload, header, meta } of messages) {
    const second = meta === undefined ? "" : META_START + Buffer.from(meta, "latin1").toString("base64");
    const end =
      header === undefined
        ? '"},'
        : `${HEADER_START}${Buffer.from(header, "latin1").toString("base64")}${second}"}}]},`;
    at += body.write('{"payload":"', at, "latin1");
    at += body.write(payload.toString("base64"), at, "latin1");
    at += body.write(end, at, "latin1");
  }
  return body.subarray(0, at - 1 + body.write("]}", at - 1));
}

export interface PollReply {
  messages: {
    header: { offset: number; timestamp: number };
    payload: string;
    user_headers?: string | { key: { value: string }; value: { value: string } }[] | null;
  }[];
}

function valueIn(headers: PollReply["messages"][number]["user_headers"], wanted: string): string | undefined {
  const found = Array.isArray(headers) ? headers.find(({ key }) => key.value === wanted) : undefined;
  return found && Buffer.from(found.value.value, "base64").toString("latin1");
}

export function messagesOf(reply: PollReply): Message[] {
  return reply.messages.map(({ header, payload, user_headers: headers }) => {
    return {
      offset: header.offset,
      stamp: Math.floor(header.timestamp / 1000),
      payload: Buffer.from(payload, "base64"),
      header: valueIn(headers, KEY),
      meta: valueIn(headers, META_KEY),
    };
  });
}
