import { FeedError, isFeedError, type Logger, type RelayConfig } from "@kova-feed/protocol";
import { messageOf, sleep, splitNamespace } from "@kova-feed/protocol/internal";
import { isTemporary } from "@kova-feed/publisher/internal";
import type { MongoClient } from "mongodb";
import { type CollectionInfo, listCollections, listDatabases } from "../collections.ts";
import { run } from "../command.ts";
import { serverCodeOf } from "../refusals.ts";
import { isInternal, type Selection } from "./selection.ts";

const NAMESPACE_NOT_FOUND = 26;
const SHOWN_AT_MOST = 10;

export function collModFor(ns: string): string {
  const { db, coll } = splitNamespace(ns);
  const command = `{ collMod: ${JSON.stringify(coll)}, changeStreamPreAndPostImages: { enabled: true } }`;
  return `db.getSiblingDB(${JSON.stringify(db)}).runCommand(${command})`;
}

export interface Survey {
  withoutImages: string[];
  /** What works, but not as one might expect. */
  warnings: string[];
}

/** Looks at the selected collections. Throws for one that `include` names and that can never be published. */
export async function survey(client: MongoClient, selection: Selection, signal?: AbortSignal): Promise<Survey> {
  const internal = selection.include.find(isInternal);
  if (internal) throw unwatchable(internal, "internal to MongoDB");
  const collections: CollectionInfo[] = [];
  try {
    for (const db of selection.databases.length > 0 ? selection.databases : await listDatabases(client, signal)) {
      collections.push(...(await listCollections(client, db, {}, signal)).filter(({ ns }) => selection.has(ns)));
    }
  } catch (error) {
    if (!isFeedError(error, "FORBIDDEN")) throw error;
    const warning = `${error.reason} So images cannot be checked: a collection without them gives an images_off notice.`;
    return { withoutImages: [], warnings: [warning] };
  }
  const named = collections.find(({ ns, type }) => type !== "collection" && selection.include.includes(ns));
  if (named) throw unwatchable(named.ns, named.type === "view" ? "a view" : "a time-series collection");
  const absent = selection.include.filter((ns) => !ns.endsWith(".*") && !collections.some((each) => each.ns === ns));
  const series = collections.filter(({ type }) => type === "timeseries");
  return {
    withoutImages: collections.flatMap(({ ns, type, images }) =>
      type === "collection" && !images && !isTemporary(ns) ? [ns] : [],
    ),
    warnings: [
      ...absent.map((ns) => `${ns} does not exist yet. Create it with changeStreamPreAndPostImages enabled.`),
      ...series.map(({ ns }) => `${ns} is a time-series collection: it has no change stream and is not published.`),
    ],
  };
}

function unwatchable(ns: string, what: string): FeedError {
  return new FeedError("UNWATCHABLE", `${ns} is ${what}, and has no change stream.`, "Remove it from include.");
}

export function requireImages({ withoutImages }: Survey, { images = "require" }: RelayConfig): void {
  if (images === "require" && withoutImages.length > 0) throw imagesOff(withoutImages);
}

export function imagesOff(withoutImages: readonly string[]): FeedError {
  const shown = withoutImages.slice(0, SHOWN_AT_MOST);
  const more = withoutImages.length > shown.length ? ` and ${withoutImages.length - shown.length} more` : "";
  return new FeedError(
    "IMAGES_OFF",
    `MongoDB keeps no before and after images for ${shown.join(", ")}${more}.`,
    `Set images = "enable" or "optional" in [feed.relay], or run: ${shown.map(collModFor).join("; ")}`,
  );
}

/** collMod waits for open transactions and blocks writes meanwhile, so it gives up quickly. */
export async function enableImages(client: MongoClient, ns: string, signal: AbortSignal): Promise<void> {
  const { db, coll } = splitNamespace(ns);
  const command = { collMod: coll, changeStreamPreAndPostImages: { enabled: true }, maxTimeMS: 500 };
  await run(client.db(db), command, { action: `turn on images for ${ns} (collMod)`, signal }).catch((error) => {
    if (serverCodeOf(error) !== NAMESPACE_NOT_FOUND) throw error;
  });
}

const RETRY_AFTER_MS = 5_000;
const MAX_WAITING = 10_000;

/** Turns images on for collections that appear while the relay runs, without holding up the stream. */
export class ImageKeeper {
  readonly #client: MongoClient;
  readonly #logger: Logger;
  readonly #signal: AbortSignal;
  readonly #waiting = new Set<string>();

  constructor(client: MongoClient, logger: Logger, signal: AbortSignal) {
    this.#client = client;
    this.#logger = logger;
    this.#signal = signal;
  }

  enable(ns: string): void {
    const idle = this.#waiting.size === 0;
    if (isTemporary(ns) || this.#waiting.size >= MAX_WAITING) return;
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

  async #enableIfOrdinary(ns: string): Promise<void> {
    const { db, coll } = splitNamespace(ns);
    const [found] = await listCollections(this.#client, db, { name: coll }, this.#signal);
    if (found?.type !== "collection" || found.images) return;
    await enableImages(this.#client, ns, this.#signal);
    this.#logger.info({ ns }, `Turned on images for ${ns}.`);
  }
}
