import type { Message } from "../broker.ts";
import type { Log } from "../log.ts";

const PAGE = 500;

/** The messages before `next`, newest first, for at most `most` offsets. */
export async function* messagesBefore(
  log: Log,
  next: number,
  most: number,
  signal?: AbortSignal,
): AsyncGenerator<Message> {
  // The first pages are small, since a caller often needs just a few messages, and they may be large.
  for (let until = next, size = 8; until > Math.max(0, next - most); size = Math.min(PAGE, size * 4)) {
    const page: Message[] = [];
    for (let offset = Math.max(0, until - size); offset < until; ) {
      const messages = await log.poll({ offset }, until - offset, { signal });
      page.push(...messages.filter((message) => message.offset < until));
      offset = (messages.at(-1)?.offset ?? until) + 1;
    }
    yield* page.reverse();
    until -= size;
  }
}
