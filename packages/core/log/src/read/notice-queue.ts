import type { Log } from "@kova-feed/iggy";
import { isNotice, type Notice, parseHeader } from "@kova-feed/protocol";
import { parseJson } from "@kova-feed/protocol/internal";
import type { Place } from "./cursor.ts";
import { LogWalker, spotAfter } from "./log-walker.ts";

export interface WaitingNotice {
  /** Absent where the place moves with nothing to deliver. */
  notice: Notice | undefined;
  /** It goes before the record at this offset. */
  offset: number;
  after: Place;
}

/** The notices that have been read but whose place in one partition has not been reached. */
export class NoticeQueue {
  readonly waiting: WaitingNotice[] = [];
  readonly #log: Log;
  readonly #walker: LogWalker;
  readonly #partition: number;
  #place: Place;

  constructor(log: Log, partition: number, place: Place) {
    this.#log = log;
    this.#walker = new LogWalker(log, place);
    this.#partition = partition;
    this.#place = place;
  }

  /** Reads until every notice that goes at or before `offset` is waiting. */
  async readUpTo(offset: number, signal: AbortSignal | undefined): Promise<void> {
    while ((this.waiting.at(-1)?.offset ?? 0) <= offset) {
      const { messages, broke, atEnd } = await this.#walker.read({ signal });
      if (atEnd) return;
      if (broke) {
        const resent = parseHeader(broke.afterLostTail?.header);
        const reason =
          resent && this.#place.marks.explainLostTail(resent, this.#log.servesUnflushed) ? undefined : broke.lost;
        const message = `The topic of notices was ${reason} after stamp ${this.#place.stamp}, so notices may be missing.`;
        const gap: Notice | undefined = reason && { kind: "gap", lsn: 0, reason, message };
        this.#add(gap, { ...this.#place, ...broke.spot });
      }
      for (const message of messages) {
        const header = parseHeader(message.header);
        const { marks } = this.#place;
        const parsed = parseJson(message.payload.toString());
        const notice = isNotice(parsed) && !(header && marks.covers(header)) ? parsed : undefined;
        this.#add(notice, { ...spotAfter(message), marks: notice && header ? marks.with(header) : marks });
      }
    }
  }

  #add(notice: Notice | undefined, after: Place): void {
    this.waiting.push({ notice, offset: notice?.offsets?.[this.#partition] ?? 0, after });
    this.#place = after;
  }
}
