// What a log of dead letters holds: the letters, and notes on them.

import { cutIntoParts, type Message, PartJoiner, type Topic } from "@kova-feed/log";
import { isFeedError, type Part } from "@kova-feed/protocol";
import { Count, isObject, MessageIdSchema, parseJson, readStored, Version, VersionUpTo2 } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

const FactsSchema = Type.Object({
  committedAtMs: Count,
  /** These two are from the message's second header. */
  shardKey: Type.Optional(Type.String()),
  transaction: Type.Optional(Type.Object({ id: Type.String(), index: Count, count: Count })),
});

export const DeadLetterSchema = Type.Object({
  v: VersionUpTo2,
  /** The message in the topic. Two letters with the same one are the same letter. */
  message: MessageIdSchema,
  reason: Type.String(),
  error: Type.String(),
  stack: Type.Optional(Type.String()),
  attempts: Count,
  failedAtMs: Count,
  /** Rises with each letter of a lease, and stays when the letter is moved. In the shared topic, its offset stands for it. */
  number: Type.Optional(Count),
  /** Set on a letter that was moved after a redrive of it had been asked for. */
  ticket: Type.Optional(Count),
  /** How many redrives of it have failed again. */
  redrives: Type.Optional(Count),
  /** In the shared topic, set on a copy that replaces its original. */
  keptAtMs: Type.Optional(Count),
  ...FactsSchema.properties,
  /** For a whole transaction. The payload is then the JSON array of its records, whose texts have these lengths. */
  members: Type.Optional(Type.Array(Type.Object({ ...FactsSchema.properties, length: Count }))),
  /** The record's JSON text, exactly; or, for a message that is no record, its bytes in base64. */
  payload: Type.String(),
  encoding: Type.Union([Type.Literal("json"), Type.Literal("base64")]),
});
export type StoredDeadLetter = Static<typeof DeadLetterSchema>;

const Messages = Type.Array(MessageIdSchema);

const NoteSchema = Type.Union([
  Type.Object({ discarded: Type.Object({ v: Version, messages: Messages }) }),
  Type.Object({
    /** Gives the letters tickets from `first` on. Earlier ones from `after` on never reached the checkpoint, and are void. */
    asked: Type.Object({ v: Version, after: Count, first: Count, messages: Messages }),
  }),
  Type.Object({
    /** Ends the letters that were moved here. Numbers and tickets go on from these. */
    sealed: Type.Object({ v: Version, nextNumber: Count, nextTicket: Count }),
  }),
]);
export type Note = Static<typeof NoteSchema>;

export const LETTERS_IN_A_NOTE = 1_000;
export const SEND_BYTES = 512 * 1024;
const LEAST_SLICE_BYTES = 1024;

/** In one request if they fit. One that is too large for a message goes as several, each `{v: 1, part}`. */
export async function append(topic: Topic, payloads: readonly Buffer[], signal?: AbortSignal): Promise<void> {
  const send = (...some: Buffer[]) =>
    topic.append(
      0,
      some.map((payload) => ({ payload })),
      { signal, untilServed: true },
    );
  const fits = payloads.reduce((sum, { length }) => sum + length, 0) <= SEND_BYTES;
  if (fits && (await send(...payloads).then(() => true, unlessTooLarge))) return;
  for (const payload of payloads) await sendInParts(payload, send);
}

function unlessTooLarge(error: unknown): false {
  if (!isFeedError(error, "TOO_LARGE")) throw error;
  return false;
}

async function sendInParts(whole: Buffer, send: (payload: Buffer) => Promise<void>): Promise<void> {
  for (let sliceBytes = SEND_BYTES; ; sliceBytes /= 2) {
    try {
      if (whole.length <= sliceBytes) return await send(whole);
      for (const part of cutIntoParts(whole, sliceBytes)) await send(Buffer.from(JSON.stringify({ v: 1, part })));
      return;
    } catch (error) {
      if (!isFeedError(error, "TOO_LARGE") || sliceBytes <= LEAST_SLICE_BYTES) throw error;
    }
  }
}

/** What one message, or one set of parts, holds. Anything else in the log has neither a letter nor a note. */
export interface Stored {
  letter?: StoredDeadLetter;
  note?: Note;
  /** The offset of its first message. */
  start: number;
  last: Pick<Message, "offset" | "stamp">;
  bytes: number;
}

export async function* storedIn(messages: AsyncIterable<Message>): AsyncGenerator<Stored> {
  const joiner = new PartJoiner<undefined>();
  const starts = new Map<string, number>();
  for await (const { payload, offset, stamp } of messages) {
    const last = { offset, stamp };
    const parsed = parseJson(payload.toString());
    const part = isObject(parsed) && parsed.v === 1 ? (parsed.part as Part | undefined) : undefined;
    if (part?.n === 1) starts.set(part.digest, offset);
    const whole = part ? joiner.add(part, undefined, { subject: undefined, stamp }) : payload;
    if (!whole) continue;
    const start = (part && starts.get(part.digest)) ?? offset;
    yield { ...contentOf(part ? parseJson(whole.toString()) : parsed), start, last, bytes: whole.length };
  }
}

function contentOf(value: unknown): Pick<Stored, "letter" | "note"> {
  if (!isObject(value)) return {};
  if ("v" in value) return { letter: readStored(DeadLetterSchema, value, "dead letter", 2) };
  const isNote = "discarded" in value || "asked" in value || "sealed" in value;
  return isNote ? { note: readStored(NoteSchema, value, "note on dead letters") } : {};
}
