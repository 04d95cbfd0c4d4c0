// What a load asks of its publisher, answered from MongoDB at the stream's resume point.

import {
  Cluster,
  type Hello,
  hello,
  isInternal,
  isOwn,
  listCollections,
  listMatching,
  type ResumePoint,
} from "@kova-feed/change-stream";
import { isRenewed, readLease } from "@kova-feed/lease";
import { type Listing, type LoadSource, publishesAny, type Scan, type ScanOptions } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { clock, type OutageTracker, splitNamespace } from "@kova-feed/runtime";
import type { RelayContext } from "../relay/context.ts";
import type { KeyedWrite } from "../relay/translator.ts";
import { comeAfter, countDocuments, describeCollection, hasMixedIds, idsSpeltAs, isShard } from "./chunk.ts";
import { MongoScan } from "./mongo-scan.ts";
import type { SnapshotWriter } from "./snapshot-writer.ts";

interface MongoSourceOptions {
  context: RelayContext;
  server: Hello;
  writer: SnapshotWriter;
  outages: OutageTracker;
  signal: AbortSignal;
}

export class MongoSource implements LoadSource<KeyedWrite> {
  /** Nothing beyond it has been published. Set it before each step of the loader. */
  point: ResumePoint;
  readonly #options: MongoSourceOptions;

  constructor(point: ResumePoint, options: MongoSourceOptions) {
    this.point = point;
    this.#options = options;
  }

  publishes(ns: string): boolean {
    const { selection, redaction } = this.#options.context;
    return selection.has(ns) && !redaction.withholds(ns) && !isOwn(ns);
  }

  check(patterns: readonly string[], redact: readonly string[]): void {
    const { settings, redaction } = this.#options.context;
    for (const ns of patterns) {
      if (isInternal(ns) || !publishesAny(settings, ns) || redaction.withholds(ns))
        throw refusal(`The relay does not publish ${ns}.`, "Check its include and exclude.");
      // Whoever asks may have a rule that no relay has stored yet.
      const shown = redact.filter((path) => !redaction.removes(ns, path));
      if (shown.length === 0) continue;
      const reason = `The running relay does not redact ${shown.join(", ")} in ${ns}, as this command's config does.`;
      throw refusal(reason, "Start a relay with that [feed.redact], then run the backfill again.");
    }
  }

  /** Among several relays only one that reads through a router sees every document, and the others would repeat its writes. */
  async isSolePublisher(): Promise<boolean> {
    const { store, name } = this.#options.context;
    const others = (await store.list("relay")).filter((each) => each !== name);
    if (!this.#options.server.router) return others.length === 0;
    const leases = await Promise.all(others.map((each) => readLease(store.relay(each).lease)));
    return !leases.some((lease) => isRenewed(lease, clock.wallTime()));
  }

  async survey(patterns: readonly string[]): Promise<Map<string, number>> {
    const { context, server, signal } = this.#options;
    const estimates = new Map<string, number>();
    for (const pattern of patterns) {
      const names = (await this.#collections(pattern)).filter((ns) => this.publishes(ns)).sort();
      // A shard holds only part of a collection, and may hold documents that it no longer owns.
      const probed = pattern.endsWith(".*") ? names[0] : pattern;
      if (probed && !server.router && (await isShard(context.client, probed, signal)))
        throw refusal(
          "A shard's own relay cannot backfill.",
          "Hand the feed over to a router's relay with `kova-feed relay handover`; see docs/guides/sharding.md.",
        );
      for (const ns of names) estimates.set(ns, await countDocuments(context.client, ns, signal));
    }
    return estimates;
  }

  async list(patterns: readonly string[]): Promise<Listing> {
    const { context, signal } = this.#options;
    const listing = await listMatching(context.client, patterns, signal);
    const collections = listing.collections.filter((ns) => this.publishes(ns));
    const mixedIds: string[] = [];
    for (const ns of collections) if (await hasMixedIds(context.client, ns, signal)) mixedIds.push(ns);
    return { ...listing, collections, mixedIds };
  }

  async barrier(): Promise<() => boolean> {
    const { context, server, signal } = this.#options;
    const { client, selection } = context;
    const now = server.router
      ? await new Cluster(client, selection.target, signal).nudge()
      : (await hello(client, signal)).now;
    return () => BigInt(this.point.through) >= now;
  }

  scan(ns: string, { after, exact, ids, isForDigests }: ScanOptions): Scan<KeyedWrite> {
    const { server, writer } = this.#options;
    return new MongoScan({
      after,
      settles: exact && server.router,
      isForDigests,
      read: (lastId, count) => writer.read(this.point, { ns, lastId, count, ids: ids?.flatMap(idsSpeltAs) }),
      encode: (documents) => writer.encode(this.point, ns, documents),
      publish: (documents, marks) => writer.publish(this.point, ns, documents, marks),
      barrier: () => this.barrier(),
      beyond: (writes, lastId) => this.beyond(writes, lastId),
    });
  }

  async beyond(writes: readonly KeyedWrite[], lastId: string): Promise<Set<KeyedWrite>> {
    const { context, outages, signal } = this.#options;
    if (!writes[0]) return new Set();
    const ids = writes.map(({ id }) => id);
    const question = { ns: writes[0].ns, ids, lastId: Buffer.from(lastId, "base64"), signal };
    const answers = await outages.retry(() => comeAfter(context.client, question), signal);
    return new Set(writes.filter((_, index) => answers[index]));
  }

  async #collections(pattern: string): Promise<string[]> {
    const { context, signal } = this.#options;
    const { db, coll } = splitNamespace(pattern);
    if (coll === "*")
      return (await listCollections(context.client, db, { type: "collection" }, signal)).map(({ ns }) => ns);
    const described = await describeCollection(context.client, pattern, signal);
    const type = described ? described[0]?.type : "collection";
    if (type === undefined) return [];
    if (type === "collection") return [pattern];
    throw refusal(`${pattern} is a ${type}, whose changes MongoDB does not tell.`, "Name an ordinary collection.");
  }
}

function refusal(reason: string, fix: string): FeedError {
  return new FeedError("BACKFILL_FAILED", reason, fix);
}
