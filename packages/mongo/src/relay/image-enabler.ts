import {
  collModFor,
  listCollections,
  NAMESPACE_NOT_FOUND,
  runCommand,
  serverCodeOf,
  survey,
} from "@kova-feed/change-stream";
import { isTemporary } from "@kova-feed/codec";
import type { Logger } from "@kova-feed/protocol";
import { isFeedError } from "@kova-feed/protocol";
import { messageOf, type OutageTracker, sleep, splitNamespace } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import type { RelayContext } from "./context.ts";

/** collMod waits for open transactions and blocks writes meanwhile, so it gives up quickly. */
async function enableImages(client: MongoClient, ns: string, signal: AbortSignal): Promise<void> {
  const { db, coll } = splitNamespace(ns);
  const command = { collMod: coll, changeStreamPreAndPostImages: { enabled: true }, maxTimeMS: 500 };
  await runCommand(client.db(db), command, { action: `turn on images for ${ns} (collMod)`, signal }).catch((error) => {
    if (serverCodeOf(error) !== NAMESPACE_NOT_FOUND) throw error;
  });
}

/** For the collections that exist. Resolves to whether any lacked them. */
export async function enableMissingImages(
  { client, selection, logger }: RelayContext,
  { isFirstStart, outages, signal }: { isFirstStart: boolean; outages: OutageTracker; signal: AbortSignal },
): Promise<boolean> {
  const { withoutImages } = await outages.retry(() => survey(client, selection, signal), signal);
  for (const ns of withoutImages) {
    // One collection that refuses must not stop the others. `status` names it.
    await outages
      .retry(() => enableImages(client, ns, signal), signal)
      .catch((error) => {
        if (isFirstStart || !isFeedError(error) || error.retriable) throw error;
        logger.warn({ ns }, error.message);
      });
  }
  return withoutImages.length > 0;
}

const RETRY_AFTER_MS = 5_000;
const LOOK_FOR_OUT_EVERY_MS = 500;
const OUT_PREFIX = "^tmp\\.agg_out\\.";
const MAX_WAITING = 10_000;

/** Turns images on for collections that appear while the relay runs, without holding up the stream. */
export class ImageEnabler {
  readonly #client: MongoClient;
  readonly #logger: Logger;
  readonly #signal: AbortSignal;
  readonly #waiting = new Set<string>();
  /** Those that wait for an `$out` to end. */
  readonly #targets = new Set<string>();

  constructor(client: MongoClient, logger: Logger, signal: AbortSignal) {
    this.#client = client;
    this.#logger = logger;
    this.#signal = signal;
  }

  /** MongoDB fails an `$out` whose target's options change while it runs. This collection may be the target of the next. */
  enableAfterOut(ns: string): void {
    if (this.#targets.size >= MAX_WAITING || this.#targets.has(ns)) return;
    this.#targets.add(ns);
    void this.#untilNoOutIn(splitNamespace(ns).db).then(() => {
      this.#targets.delete(ns);
      this.enable(ns);
    });
  }

  enable(ns: string): void {
    const idle = this.#waiting.size === 0;
    if (isTemporary(ns) || this.#targets.has(ns) || this.#waiting.size >= MAX_WAITING) return;
    this.#waiting.add(ns);
    if (idle) void this.#work();
  }

  async #work(): Promise<void> {
    for (const ns of this.#waiting) {
      const failure = await this.#enableIfOrdinary(ns).catch((error: unknown) => error);
      if (this.#signal.aborted) return;
      const again = isFeedError(failure) && failure.retriable;
      if (again) await sleep(RETRY_AFTER_MS, this.#signal);
      else if (failure) this.#logger.warn({ ns }, `${messageOf(failure)} Or run: ${collModFor(ns)}`);
      this.#waiting.delete(ns);
      if (again) this.#waiting.add(ns);
    }
  }

  async #untilNoOutIn(db: string): Promise<void> {
    const filling = () =>
      listCollections(this.#client, db, { name: { $regex: OUT_PREFIX } }, this.#signal).catch(() => []);
    // The next `$out` of a loop needs a moment to show.
    do await sleep(LOOK_FOR_OUT_EVERY_MS, this.#signal);
    while (!this.#signal.aborted && (await filling()).length > 0);
  }

  async #enableIfOrdinary(ns: string): Promise<void> {
    const { db, coll } = splitNamespace(ns);
    const [found] = await listCollections(this.#client, db, { name: coll }, this.#signal);
    if (found?.type !== "collection" || found.images) return;
    await enableImages(this.#client, ns, this.#signal);
    this.#logger.info({ ns }, `Turned on images for ${ns}.`);
  }
}
