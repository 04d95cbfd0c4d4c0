// What a load asks of its publisher, answered by a hook's server.

import { compareIds, type Redaction } from "@kova-feed/codec";
import type { Listing, LoadSource, Scan, ScanOptions } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { matchesNamespace, nearestName, splitNamespace } from "@kova-feed/runtime";
import { HookScan, type HookScanOptions } from "./hook-scan.ts";
import type { SentWrite } from "./sent-write.ts";

interface HookSourceOptions extends Omit<HookScanOptions, keyof ScanOptions | "ns"> {
  redaction: Redaction;
  isSolePublisher(): Promise<boolean>;
}

export class HookSource implements LoadSource<SentWrite> {
  readonly #options: HookSourceOptions;

  constructor(options: HookSourceOptions) {
    this.#options = options;
  }

  publishes(ns: string): boolean {
    return !this.#options.redaction.withholds(ns);
  }

  check(patterns: readonly string[], redact: readonly string[]): void {
    for (const ns of patterns) {
      if (!this.publishes(ns))
        throw new FeedError("BACKFILL_FAILED", `The hook does not publish ${ns}.`, "Check the name.");
      const shown = redact.filter((path) => !this.#options.redaction.removes(ns, path));
      if (shown.length === 0) continue;
      const reason = `The running hook does not redact ${shown.join(", ")} in ${ns}, as this command's config does.`;
      throw new FeedError(
        "BACKFILL_FAILED",
        reason,
        "Start a server with that [feed.redact], then run the backfill again.",
      );
    }
  }

  isSolePublisher(): Promise<boolean> {
    return this.#options.isSolePublisher();
  }

  /** The server does not say how many documents a collection has. */
  async survey(patterns: readonly string[]): Promise<Map<string, number>> {
    const { collections } = await this.list(patterns);
    return new Map(collections.map((ns) => [ns, 0]));
  }

  async list(patterns: readonly string[]): Promise<Listing> {
    const existing = new Set<string>();
    for (const db of new Set(patterns.map((pattern) => splitNamespace(pattern).db)))
      for (const ns of await this.#options.server.collections(db)) if (this.publishes(ns)) existing.add(ns);
    const collections = [...existing].filter((ns) => patterns.some((pattern) => matchesNamespace(pattern, ns)));
    const unnamed = [...existing].filter((ns) => !patterns.includes(ns));
    const nearest: Listing["nearest"] = {};
    for (const pattern of patterns.filter((each) => !existing.has(each) && !each.endsWith(".*"))) {
      const { db, coll } = splitNamespace(pattern);
      const names = unnamed.filter((ns) => ns.startsWith(`${db}.`)).map((ns) => splitNamespace(ns).coll);
      const meant = nearestName(coll, names);
      if (meant !== undefined) nearest[pattern] = `${db}.${meant}`;
    }
    return { collections: collections.sort(), others: {}, nearest };
  }

  async barrier(): Promise<() => boolean> {
    return this.#options.commits.barrier();
  }

  scan(ns: string, options: ScanOptions): Scan<SentWrite> {
    return new HookScan({ ...this.#options, ...options, ns });
  }

  async beyond(writes: readonly SentWrite[], lastId: string): Promise<Set<SentWrite>> {
    const last = JSON.parse(lastId);
    return new Set(writes.filter(({ id }) => compareIds(id, last) > 0));
  }
}
