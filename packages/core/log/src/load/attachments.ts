// What goes with a notice but is too large for that topic, which never expires and which every reader reads.

import { FeedError } from "@kova-feed/protocol";
import { randomText } from "@kova-feed/runtime";
import type { Topic } from "../topic.ts";

/** It is the message with the header `id`, at `from` or soon after. */
export type Attachment = { id: string; from: number };

/** In base64, it must fit in one request to Iggy. */
const MAX_BYTES = 1_400_000;
/** A deposed relay's last messages can come in between. */
const MAX_POLLS = 16;

export async function attach(topic: Topic, payload: Buffer): Promise<Attachment> {
  if (payload.length > MAX_BYTES) {
    const reason = `The answer to the copy would take over ${MAX_BYTES} bytes.`;
    throw new FeedError("TOO_LARGE", reason, "Name the copy's collections, in place of a whole database.");
  }
  const id = randomText(9);
  const { currentOffset } = await topic.log(0).describe();
  await topic.append(0, [{ payload, header: id }], { untilServed: true });
  return { id, from: currentOffset };
}

/** Undefined if Iggy no longer has it. */
export async function readAttachment(topic: Topic, { id, from }: Attachment): Promise<Buffer | undefined> {
  let offset = from;
  for (let polls = 0; polls < MAX_POLLS; polls++) {
    const messages = await topic.poll(0, { offset }, 2, { lazy: true });
    const found = messages.find(({ header }) => header === id);
    const last = messages.at(-1);
    if (found || !last) return found?.payload;
    offset = last.offset + 1;
  }
  return undefined;
}
