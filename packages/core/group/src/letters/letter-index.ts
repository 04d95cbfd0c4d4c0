/**
 * Saves a catalog's events beside its log, so that a new process need not read every letter. Full blocks go to one
 * partition. What follows them is written again now and then, to another. It is only a shortcut: the log has it all.
 */

import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Log, Message, Topic } from "@kova-feed/log";
import { Count, parseJson, readStored, Version } from "@kova-feed/runtime";
import { Type } from "@sinclair/typebox";
import type { Event } from "./catalog.ts";

const BLOCKS = 1;
const REST = 2;
export const LETTER_TOPIC_PARTITIONS = 3;

const EVENTS_IN_A_BLOCK = 1_024;
/** The most of the log that a new process reads beyond the index. */
const UNSAVED = { messages: 32, bytes: 256 * 1024 };
const MAX_UNPACKED_BYTES = 256 * 2 ** 20;

/** The offset that follows what has been read, and the stamp of the message before it. */
export interface Reached {
  next: number;
  stamp: number;
}

const BlockSchema = Type.Object({ v: Version, from: Count, next: Count, stamp: Count, events: Type.String() });

export async function* messagesOf(log: Pick<Log, "poll">, from: number, until = Infinity): AsyncGenerator<Message> {
  for (let next = from; next < until; ) {
    const messages = await log.poll({ offset: next }, Math.min(100, until - next));
    yield* messages.filter(({ offset }) => offset < until);
    next = (messages.at(-1)?.offset ?? until) + 1;
  }
}

export class LetterIndex {
  readonly #topic: Topic;
  #blocksEnd = 0;
  /** Those after the blocks. */
  #events: Event[] = [];
  #unsaved = { messages: 0, bytes: 0 };

  constructor(topic: Topic) {
    this.#topic = topic;
  }

  /** Call it first, or not at all. */
  async load(): Promise<{ events: Event[]; reached: Reached }> {
    let blocks: Event[][] = [];
    let reached = { next: 0, stamp: 0 };
    for await (const message of messagesOf(this.#topic.log(BLOCKS), 0)) {
      const block = blockIn(message);
      if (block.from === 0) blocks = [];
      else if (block.from !== reached.next) continue;
      blocks.push(unpack(block.events));
      reached = block;
    }
    this.#blocksEnd = reached.next;
    const last = await this.#topic.log(REST).last();
    const rest = last && blockIn(last);
    if (rest?.from === reached.next) {
      this.#events = unpack(rest.events);
      reached = rest;
    }
    return { events: ([] as Event[]).concat(...blocks, this.#events), reached };
  }

  add(events: readonly Event[], bytes: number): void {
    for (const event of events) this.#events.push(event);
    this.#unsaved.messages++;
    this.#unsaved.bytes += bytes;
  }

  /** `reached` is the end of all that has been added. */
  async saveIfDue({ next, stamp }: Reached): Promise<void> {
    const isFull = this.#events.length >= EVENTS_IN_A_BLOCK;
    if (!isFull && this.#unsaved.messages < UNSAVED.messages && this.#unsaved.bytes < UNSAVED.bytes) return;
    const block = { v: 1, from: this.#blocksEnd, next, stamp, events: pack(this.#events) };
    await this.#topic.send(isFull ? BLOCKS : REST, [{ payload: Buffer.from(JSON.stringify(block)) }]);
    this.#unsaved = { messages: 0, bytes: 0 };
    if (!isFull) return;
    this.#blocksEnd = next;
    this.#events = [];
  }
}

function blockIn({ payload }: Message) {
  return readStored(BlockSchema, parseJson(payload.toString()), "index of dead letters");
}

/** Each number is written as its difference from the one above it, which deflates to a few bytes for a letter. */
function pack(events: readonly Event[]): string {
  const differences = events.map((event, row) => event.map((value, at) => value - (events[row - 1]?.[at] ?? 0)));
  return deflateRawSync(JSON.stringify(differences)).toString("base64");
}

function unpack(text: string): Event[] {
  const json = inflateRawSync(Buffer.from(text, "base64"), { maxOutputLength: MAX_UNPACKED_BYTES }).toString();
  const rows: number[][] = JSON.parse(json);
  let above: number[] = [];
  for (const row of rows) {
    for (let at = 0; at < row.length; at++) row[at] = (row[at] as number) + (above[at] ?? 0);
    above = row;
  }
  return rows as Event[];
}
