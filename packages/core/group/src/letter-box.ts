/**
 * One partition's dead letters, as its member uses them: it stores them, and reads those that are to be redriven. With
 * `exactlyOnce` it also keeps a change from being handled both as a letter and from the log.
 */

import type { Failure, ReadContext, SourceChange, SourceItem } from "@kova-feed/delivery";
import { ABSENCE_CONFIRMED_AFTER_MS, type Log, offsetAfter, requireCurrent, type Topic } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { clock, digestOf, sleep } from "@kova-feed/runtime";
import type { GroupCheckpoint } from "./checkpoint.ts";
import { fitRedrive, readLetterLog, storeDeadLetter } from "./dead-letters.ts";
import { changeInLetter, letterOf, type RecordText } from "./letter-contents.ts";
import { readWaitingLetters } from "./waiting-letters.ts";

type Call = Omit<ReadContext, "readSize">;

/** Not by id: through a router, which transactions of one time are delivered together depends on timing. */
const contentOf = ({ id, record, shardKey, extra }: SourceChange<RecordText>) =>
  record ? digestOf(`${shardKey} ${extra.json}`) : id.join();

export class LetterBox {
  range: GroupCheckpoint["redrive"];
  lastLetterAtMs: number | undefined;
  /** Set with `exactlyOnce`. */
  lettersFrom: number | undefined;
  readonly #topic: Topic;
  readonly #partition: number;
  readonly #log: Log;
  /** Changes that became letters after the backup from which the target was restored. */
  readonly #ahead = new Set<string>();
  #end = 0;

  constructor(topic: Topic, partition: number, { redrive, lastLetterAtMs }: GroupCheckpoint) {
    this.range = redrive;
    this.lastLetterAtMs = lastLetterAtMs;
    this.#topic = topic;
    this.#partition = partition;
    this.#log = topic.log(partition);
  }

  /** Takes over what the target knows of the letters. False if letters that it has passed are gone. */
  async recall(committed: GroupCheckpoint | undefined, lettersFrom: number | undefined): Promise<boolean> {
    // Letters that are taken for gone and then show up would be redriven a second time.
    if (lettersFrom || committed?.redrive.until) this.#topic.expect();
    const { from } = committed ? await fitRedrive(this.#log, committed.redrive) : { from: 0 };
    if (from < (committed?.redrive.from ?? 0)) requireCurrent(this.#log);
    const endNow = async () => offsetAfter(await this.#log.last()).next;
    // Letters are given up for gone only at the second asking.
    if ((await endNow()) < (lettersFrom ?? 0)) await sleep(ABSENCE_CONFIRMED_AFTER_MS);
    this.#end = await endNow();
    this.lettersFrom = Math.min(lettersFrom ?? this.#end, this.#end);
    for await (const { letter } of readLetterLog(this.#log, this.lettersFrom, this.#end)) {
      // A copy says nothing new of where the log was read.
      if (!letter || letter.keptAtMs !== undefined) continue;
      const change = changeInLetter(letter);
      for (const member of change.members ?? [change]) this.#ahead.add(contentOf(member));
    }
    this.range = from > this.range.until && committed ? committed.redrive : { ...this.range, from };
    return this.#end >= (lettersFrom ?? 0);
  }

  /** Those of the changes that are not dead letters already. */
  without(changes: SourceChange<RecordText>[]): SourceChange<RecordText>[] {
    return this.#ahead.size === 0 ? changes : changes.filter((change) => !this.#ahead.has(contentOf(change)));
  }

  /** The log has been read to its end, and every change in it is finished. */
  caughtUp(): void {
    if (this.lettersFrom === undefined) return;
    this.#ahead.clear();
    this.lettersFrom = this.#end;
  }

  get hasLettersAhead(): boolean {
    return this.#ahead.size > 0;
  }

  async store(change: SourceChange<RecordText>, failure: Failure, { signal, outages }: Call): Promise<void> {
    const letter = letterOf(change, failure);
    await outages.retry(() => storeDeadLetter(this.#topic, this.#partition, letter, signal), signal);
    this.lastLetterAtMs = clock.wallTime();
    if (this.lettersFrom === undefined) return;
    this.#end = offsetAfter(await outages.retry(() => this.#log.last({ signal }), signal)).next;
    if (this.#ahead.size === 0) this.lettersFrom = this.#end;
  }

  async *redrive({ signal, outages }: Call): AsyncGenerator<SourceItem<number, RecordText>[]> {
    const log = this.#log;
    const fit = () => outages.retry(() => fitRedrive(log, this.range), signal);
    const poll: Log["poll"] = (from, count) =>
      outages.retry(async () => {
        const messages = await log.poll(from, count);
        if (messages.length > 0 || (await fitRedrive(log, this.range)).until < this.range.until) return messages;
        throw new FeedError("BUSY", "Iggy does not show dead letters that it has.", "If that lasts, see Iggy's log.");
      }, signal);
    if ((await fit()).until < this.range.until) await sleep(ABSENCE_CONFIRMED_AFTER_MS, signal);
    this.range = await fit();
    const { from, until } = this.range;
    yield [{ kind: "checkpoint", after: from }];
    const end = Math.max(until, offsetAfter(await outages.retry(() => log.last({ signal }), signal)).next);
    const range = { from, until, end, isExact: this.lettersFrom !== undefined };
    for await (const { letter, next } of readWaitingLetters({ poll }, range)) {
      yield [
        { kind: "change", change: { ...changeInLetter(letter), failedAtMs: letter.failedAtMs }, after: next },
        { kind: "barrier" },
      ];
    }
    yield [{ kind: "checkpoint", after: until }];
  }
}
