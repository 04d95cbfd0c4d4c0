import type { Log, Topic } from "@kova-feed/iggy";
import { isFeedError, type Part } from "@kova-feed/protocol";
import {
  cutIntoParts,
  DeadLetterSchema,
  isObject,
  PartSet,
  parseJson,
  readStored,
  type StoredDeadLetter,
} from "@kova-feed/protocol/internal";

const FIRST_SLICE_BYTES = 512 * 1024;
const LEAST_SLICE_BYTES = 1024;

/** A letter too large for one message goes as several, each `{v: 1, part}`. */
export async function storeDeadLetter(
  topic: Topic,
  partition: number,
  letter: StoredDeadLetter,
  signal: AbortSignal,
): Promise<void> {
  const whole = Buffer.from(JSON.stringify(letter));
  for (let sliceBytes = FIRST_SLICE_BYTES; ; sliceBytes /= 2) {
    const send = (payload: Buffer) => topic.append(partition, [{ payload }], { signal });
    try {
      if (whole.length <= sliceBytes) return await send(whole);
      for (const part of cutIntoParts(whole, sliceBytes)) await send(Buffer.from(JSON.stringify({ v: 1, part })));
      return;
    } catch (error) {
      if (!isFeedError(error, "TOO_LARGE") || sliceBytes <= LEAST_SLICE_BYTES) throw error;
    }
  }
}

/** The letters stored from `from` up to `until`, each once, with the offset that follows it. */
export async function* readDeadLetters(
  log: Pick<Log, "poll">,
  from: number,
  until: number,
): AsyncGenerator<{ letter: StoredDeadLetter; next: number }> {
  const seen = new Set<string>();
  const sets = new Map<string, PartSet>();
  const join = (part: Part) => {
    const key = `${part.digest}:${part.of}`;
    const set = sets.get(key) ?? new PartSet();
    sets.set(key, set);
    const whole = set.add(part);
    if (whole) sets.delete(key);
    return whole && parseJson(whole.toString());
  };
  for (let next = from; next < until; ) {
    const messages = (await log.poll({ offset: next }, 100)).filter(({ offset }) => offset < until);
    if (messages.length === 0) return;
    for (const { payload, offset } of messages) {
      next = offset + 1;
      const parsed = parseJson(payload.toString());
      const value = isObject(parsed) && parsed.v === 1 && parsed.part ? join(parsed.part as Part) : parsed;
      if (!isObject(value) || !("v" in value)) continue;
      const letter = readStored(DeadLetterSchema, value, "dead letter");
      // A member that died between storing a letter and saving its place stores it again.
      if (seen.size < seen.add(letter.message.join()).size) yield { letter, next };
    }
  }
}
