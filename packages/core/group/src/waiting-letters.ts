/**
 * Decides which of a partition's dead letters still wait. The log is only ever appended to, so a later letter of the same
 * change replaces an earlier one, and a note of discarding cancels those before it.
 */

import type { Log, PartitionInfo } from "@kova-feed/log";
import type { GroupCheckpoint } from "./checkpoint.ts";
import { fitRedrive, readLetterLog, type StoredDeadLetter } from "./dead-letters.ts";

export interface LetterRange {
  from: number;
  until: number;
  /** Of the log. Letters between `until` and here can replace those in the range. */
  end: number;
  /** With `exactlyOnce`, a second storing of a letter that was redriven must not be redriven too. */
  isExact: boolean;
}

/** A letter whose reply was lost is stored again within this many messages. */
const COPIES_WITHIN = 100;
/** Letters are read to be counted only up to this many messages, since each can be large. */
const COUNTED_EXACTLY = 100;

/** The same for the copies that a lost reply makes of one letter. */
const storingOf = ({ message, failedAtMs, keptAtMs }: StoredDeadLetter) => `${message} ${failedAtMs} ${keptAtMs}`;

/** The offset that follows each of them. */
async function endsOfWaiting(log: Pick<Log, "poll">, { from, end, isExact }: LetterRange): Promise<Set<number>> {
  const [latest, seen] = [new Map<string, number>(), new Set<string>()];
  for await (const { letter, discarded = [], next } of readLetterLog(
    log,
    isExact ? Math.max(0, from - COPIES_WITHIN) : from,
    end,
  )) {
    for (const message of discarded) latest.delete(message.join());
    if (letter && seen.size < seen.add(storingOf(letter)).size) latest.set(letter.message.join(), next);
  }
  return new Set([...latest.values()].filter((next) => next > from));
}

/** Oldest first, each with the offset that follows it. */
export async function* readWaitingLetters(
  log: Pick<Log, "poll">,
  range: LetterRange,
): AsyncGenerator<{ letter: StoredDeadLetter; next: number }> {
  const waiting = await endsOfWaiting(log, range);
  if (waiting.size === 0) return;
  for await (const { letter, next } of readLetterLog(log, range.from, range.until))
    if (letter && waiting.has(next)) yield { letter, next };
}

/** Past a hundred messages it counts those, which is more if letters are in parts, stored twice or discarded. */
export async function countDeadLetters(
  log: Log,
  { redrive, mode }: GroupCheckpoint,
  { currentOffset, messages }: PartitionInfo,
): Promise<number> {
  if (messages === 0) return 0;
  const [{ from }, end] = [await fitRedrive(log, redrive), currentOffset + 1];
  const stored = Math.max(0, Math.min(messages, end - from));
  if (stored === 0 || stored > COUNTED_EXACTLY) return stored;
  return (await endsOfWaiting(log, { from, until: end, end, isExact: mode?.exactlyOnce === true })).size;
}
