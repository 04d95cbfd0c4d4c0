import type { Settings } from "@kova-feed/config";
import type { Log, Message, StoredLogCursor, StoredPartitionCursor } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { digestOf } from "@kova-feed/runtime";
import { type ClientCursor, type Label, readCursor, type SeenMessage } from "./cursor-text.ts";
import type { Hub, View } from "./hub.ts";

/** Retention takes the oldest message in the end. */
const WITNESS_KEPT_MS = 60_000;

type Old = { partition: number; offset: number; stamp: number };

/** What is known of the topic while one view lasts. A wipe, a restore or an outage ends a view. */
interface Known {
  sinceMs: number;
  oldest?: Promise<Old | undefined> | undefined;
  askedAtMs?: number;
  firstSeenMs?: number;
}

function foreign(what: string): FeedError {
  const fix = "Send it to a gateway of the feed that gave it, or leave it out and start anew with from.";
  return new FeedError("BAD_CURSOR", `The cursor is from another feed: ${what}.`, fix);
}

async function firstFrom(log: Log | undefined, from: Parameters<Log["poll"]>[0]): Promise<Message | undefined> {
  return (await log?.poll(from, 1))?.[0];
}

/** The message that a cursor is known by. */
function anchorOf({ next, stamp, nextStamp }: StoredLogCursor): { offset: number; stamp: number } | undefined {
  if (next > 0 && stamp > 0) return { offset: next - 1, stamp };
  return nextStamp === undefined ? undefined : { offset: next, stamp: nextStamp };
}

/**
 * Tells this feed's cursors from another's. Iggy gives a topic no lasting id and a gateway may not write one, so a feed is
 * known by its names and its messages. Different messages alone could be a wipe or a restore: it takes two histories
 * at one time to prove two feeds.
 */
export class Identity {
  readonly name: string;
  readonly #hub: Hub;
  readonly #known = new WeakMap<View, Known>();

  constructor({ stream, topic }: Settings, hub: Hub) {
    this.name = Buffer.from(digestOf(JSON.stringify([stream, topic])), "hex").toString("base64url", 0, 6);
    this.#hub = hub;
  }

  /** Checks what can be checked without Iggy. */
  read(text: string): ClientCursor {
    const cursor = readCursor(text);
    if (cursor.feed !== undefined && cursor.feed !== this.name) throw foreign("its stream or topic has another name");
    return cursor;
  }

  /** Notes that the gateway follows the topic from now on, for as long as this view lasts. */
  follow(view: View): Known {
    const known = this.#known.get(view) ?? { sinceMs: Date.now() };
    this.#known.set(view, known);
    return known;
  }

  /** What a cursor of this view says of its feed. */
  async labelOf(view: View): Promise<Label> {
    return { feed: this.name, seen: await this.#witnessOf(view) };
  }

  /** Undefined while the topic is empty. */
  async #witnessOf(view: View): Promise<SeenMessage | undefined> {
    const known = this.follow(view);
    const partition = view.records.findIndex(({ isEmpty }) => !isEmpty);
    if (partition < 0) return undefined;
    const nowMs = Date.now();
    const newest = await Promise.all(view.records.map((log) => log.last()));
    if (!known.oldest || nowMs - (known.askedAtMs ?? 0) > WITNESS_KEPT_MS) {
      known.askedAtMs = nowMs;
      known.oldest = firstFrom(this.#hub.direct(partition).records, { offset: 0 }).then(
        (message) => message && { partition, offset: message.offset, stamp: message.stamp },
      );
      known.oldest.catch(() => Object.assign(known, { oldest: undefined }));
    }
    const oldest = await known.oldest;
    if (!oldest) return undefined;
    // Our clock is used once, and Iggy's from then on: if ours is ahead, a wipe just after it would look like another feed.
    known.firstSeenMs ??= nowMs;
    const untilMs = Math.max(oldest.stamp, known.firstSeenMs, ...newest.map((message) => message?.stamp ?? 0));
    return [oldest.partition, oldest.offset, oldest.stamp, untilMs - oldest.stamp];
  }

  /** The cursors to read from. Refuses a cursor that is surely another feed's, and makes a doubtful one harmless. */
  async cursorsOf(cursor: ClientCursor, view: View): Promise<StoredPartitionCursor[]> {
    const partitions = cursor.partitions.slice(0, view.records.length);
    let contradictedUntil = 0;
    for (const [partition, cursors] of partitions.entries()) {
      for (const side of ["records", "notices"] as const) {
        const anchor = anchorOf(cursors[side]);
        if (!anchor) continue;
        const { offset, stamp } = anchor;
        const shared = side === "records" ? view.records[partition] : view.notices;
        const log = shared && offset < shared.next ? shared : this.#hub.direct(partition)[side];
        const found = await firstFrom(log, { offset });
        if (found?.offset === offset && found.stamp === stamp) return cursor.partitions;
        // What takes a message's offset in the same feed comes later than it.
        if (found && found.stamp < stamp) contradictedUntil = Math.max(contradictedUntil, stamp);
      }
    }
    let isOurs = cursor.seen && (await this.#evaluate(cursor.seen, view, contradictedUntil));
    // A cursor that names no feed has no witness either, so the contradiction has to do.
    if (cursor.feed === undefined && contradictedUntil > 0) isOurs = false;
    if (isOurs === false) throw foreign("its topic has the same name, and other messages");
    if (isOurs) return cursor.partitions;
    // Of a cursor that names neither a feed nor a message, nothing is in doubt that was not before.
    const keeps = (logCursor: StoredLogCursor) => cursor.feed === undefined && !anchorOf(logCursor);
    const doubted = cursor.partitions.map(async (cursors, partition) => {
      const logs = partition < view.records.length ? this.#hub.direct(partition) : undefined;
      const doubt = (side: "records" | "notices") =>
        keeps(cursors[side]) ? cursors[side] : beforeAll(cursors[side], logs?.[side]);
      const passed = keeps(cursors.records) ? cursors.passed : undefined;
      return { ...cursors, records: await doubt("records"), notices: await doubt("notices"), passed };
    });
    return Promise.all(doubted);
  }

  /** Whether the witness is of this feed. Undefined if that cannot be told. */
  async #evaluate(witness: SeenMessage, view: View, contradictedUntil: number): Promise<boolean | undefined> {
    const [partition, offset, stamp, heldMs] = witness;
    if (partition >= view.records.length) return undefined;
    const log = this.#hub.direct(partition).records;
    const found = await firstFrom(log, { offset });
    if (found?.offset === offset && found.stamp === stamp) return true;
    const untilMs = stamp + heldMs;
    const later = await firstFrom(log, { stamp: stamp + 1 });
    const isOlder = found !== undefined && found.stamp < stamp;
    // With nothing written here meanwhile, this could be a backup from before the cursor's topic began.
    if (!later || later.stamp >= untilMs) return isOlder && this.follow(view).sinceMs < untilMs ? false : undefined;
    return isOlder || later.offset <= offset || later.stamp < contradictedUntil ? false : undefined;
  }
}

/** The cursor without marks, and older than all that the log holds: a reader then reports a gap and skips nothing. */
async function beforeAll(logCursor: StoredLogCursor, log: Log | undefined): Promise<StoredLogCursor> {
  const oldest = logCursor.next > 0 ? await firstFrom(log, { offset: 0 }) : undefined;
  if (!oldest) return { ...logCursor, marks: [] };
  return { ...logCursor, stamp: Math.min(logCursor.stamp || Infinity, oldest.stamp - 1), marks: [] };
}
