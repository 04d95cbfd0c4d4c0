/**
 * Reads the reply to a poll. Iggy wraps each message in a dozen objects and two numbers of up to 39 digits, and parsing
 * those costs more than parsing a small record. So a reply in the usual layout is scanned, and any other is parsed.
 */

import type { Message } from "@kova-feed/log";
import { headerStart, KEY, META_KEY } from "./http-wire.ts";

export interface PollReply {
  messages: {
    header: { offset: number; timestamp: number };
    payload: string;
    user_headers?: string | { key: { value: string }; value: { value: string } }[] | null;
  }[];
}

const headerPattern = (key: string) => `${headerStart(key).replaceAll("{", "\\{")}([^"]{0,340})"}}`;
const OPENING = /\{(?:"\w+":\d+,)*"messages":\[/y;
const BEFORE_PAYLOAD = /\{"header":\{"checksum":\d+,"id":\d+,"offset":(\d+),"timestamp":(\d+),[^{}]*\},"payload":"/y;
const AFTER_PAYLOAD = new RegExp(
  `","user_headers":\\[(?:${headerPattern(KEY)}(?:,${headerPattern(META_KEY)})?)?\\]}(?:,|\\]}$)`,
  "y",
);

/** A header is 255 bytes at most. */
const scratch = Buffer.alloc(256);
const textOf = (base64: string | undefined) => base64 && scratch.toString("latin1", 0, scratch.write(base64, "base64"));

function messageOf(offset: number, timestamp: number, payload: string, header?: string, meta?: string): Message {
  const stamp = Math.floor(timestamp / 1000);
  return { offset, stamp, payload: Buffer.from(payload, "base64"), header: textOf(header), meta: textOf(meta) };
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Undefined unless all of the text is a reply with messages, in the usual layout. */
export function scanMessages(text: string): Message[] | undefined {
  if (!text.endsWith("}]}") || text.includes("\\") || !matchAt(OPENING, text, 0)) return undefined;
  const messages: Message[] = [];
  for (let at = OPENING.lastIndex; at < text.length; at = AFTER_PAYLOAD.lastIndex) {
    const before = matchAt(BEFORE_PAYLOAD, text, at);
    const end = before ? text.indexOf('"', BEFORE_PAYLOAD.lastIndex) : -1;
    const after = end > 0 && matchAt(AFTER_PAYLOAD, text, end);
    if (!before || !after) return undefined;
    const payload = text.slice(BEFORE_PAYLOAD.lastIndex, end);
    messages.push(messageOf(Number(before[1]), Number(before[2]), payload, after[1], after[2]));
  }
  return messages;
}

export function messagesOf({ messages }: PollReply): Message[] {
  return messages.map(({ header, payload, user_headers: headers }) => {
    const value = (wanted: string) =>
      Array.isArray(headers) ? headers.find(({ key }) => key.value === wanted)?.value.value : undefined;
    return messageOf(header.offset, header.timestamp, payload, value(KEY), value(META_KEY));
  });
}
