// The loader of a hook that holds the feed's loads. After any failure the session is closed, and a new one begins from what is stored.

import { endingOf, type Redaction, redactRecord } from "@kova-feed/codec";
import {
  batchFrom,
  claimHookLoads,
  EVERY_HOOK,
  formatMeta,
  Loader,
  type LoadMark,
  type LoadRequest,
  parseMeta,
  type QueuedMessage,
  type Store,
  saveHookLoads,
} from "@kova-feed/log";
import { FeedError, type Logger, type Problem } from "@kova-feed/protocol";
import { AbortScope, randomText } from "@kova-feed/runtime";
import type { Commits } from "./hook-scan.ts";
import { HookSource } from "./hook-source.ts";
import type { Document } from "./overlay.ts";
import type { SentPlace } from "./sent-place.ts";
import { SentWrite } from "./sent-write.ts";
import type { Server } from "./server.ts";

export interface LoadSessionOptions {
  store: Store;
  server: Server;
  commits: Commits;
  place: SentPlace;
  redaction: Redaction;
  logger: Logger;
  signal: AbortSignal;
  /** `items` is records only, or one notice. */
  send(items: readonly QueuedMessage[]): Promise<void>;
  askIggy<T>(call: () => Promise<T>): Promise<T>;
}

export class LoadSession {
  readonly #options: LoadSessionOptions;
  readonly #scope: AbortScope;
  readonly #holder = randomText(9);
  readonly #loader: Loader<SentWrite>;
  /** The loader's notices and snapshot records. They are never spooled, since a successor makes them anew. */
  readonly #unsent: QueuedMessage[] = [];

  constructor(options: LoadSessionOptions) {
    const { store, server, commits, redaction, logger, askIggy } = options;
    const register = store.hookLoads();
    this.#options = options;
    this.#scope = new AbortScope(options.signal);
    const { signal } = this.#scope;
    const source = new HookSource({
      server,
      commits,
      redaction,
      signal,
      isSolePublisher: async () => (await store.list("relay")).length === 0,
      encode: (documents, lsn) => this.#snapshotsOf(documents, lsn).map(({ payload }) => payload),
      publish: (documents, lsn, marks) => this.#queueSnapshots(documents, lsn, marks),
    });
    this.#loader = new Loader({
      name: "hook",
      origin: EVERY_HOOK,
      source,
      requests: store.loadRequests(),
      records: store.records,
      attachments: store.attachments,
      queue: { push: (notice) => this.#unsent.push(notice), flushed: () => this.#flush(), broken: signal },
      logger,
      askIggy,
      save: async (loads) => {
        if (await askIggy(() => saveHookLoads(register, this.#holder, loads))) return;
        throw new FeedError("LEASE_LOST", "Another hook has taken the loads over.", "Nothing needs doing.");
      },
    });
  }

  get problem(): Problem | undefined {
    return this.#loader.problem;
  }

  get dueInMs(): number {
    return this.#loader.dueInMs;
  }

  get isIdle(): boolean {
    return this.#loader.isIdle;
  }

  async resume(): Promise<void> {
    const { store, place, askIggy } = this.#options;
    const saved = await askIggy(() => claimHookLoads(store.hookLoads(), this.#holder));
    await this.#loader.resume(saved, place.lsn);
    await this.#flush();
  }

  /** `queue` is the requests, if they have just been read. */
  async step(queue: LoadRequest[] | undefined): Promise<void> {
    if (queue) this.#loader.asked(queue);
    await this.#loader.step(this.#options.place.lsn);
    await this.#flush();
  }

  /** Sends live writes with their marks, or one notice. */
  async publish(items: readonly QueuedMessage[]): Promise<void> {
    const { place, send } = this.#options;
    const [first] = items;
    if (first?.kind === "notice") {
      await send(items);
      await this.#loader.noticed(JSON.parse(first.payload.toString()));
      return this.#flush();
    }
    const writes = items.flatMap((item) => (item.kind === "record" ? new SentWrite(item) : []));
    const marks = await this.#loader.marksFor(writes, place.lsn);
    await this.#flush();
    await send(writes.map(({ record }, index) => ({ ...record, meta: withMarks(record.meta, marks[index]) })));
  }

  close(): void {
    this.#scope[Symbol.dispose]();
  }

  /** A rule may have come since the documents were read. */
  #snapshotsOf(documents: readonly Document[], scannedLsn: number): Document["insert"][] {
    const { redaction, place } = this.#options;
    const ending = Buffer.from(endingOf(Math.max(scannedLsn, place.lsn), true));
    return documents.flatMap(({ insert: { payload: unended, beforeAt } }) => {
      const record = { payload: Buffer.concat([unended, ending]), beforeAt };
      const payload = redaction.isEmpty ? record.payload : redactRecord(record, redaction);
      return payload ? { payload, beforeAt } : [];
    });
  }

  #queueSnapshots(documents: readonly Document[], lsn: number, marks: readonly LoadMark[]): void {
    const { place, commits } = this.#options;
    const prefix = commits.prefix();
    const meta = formatMeta({ loads: marks });
    for (const snapshot of this.#snapshotsOf(documents, lsn))
      this.#unsent.push({ kind: "record", ...snapshot, header: place.nextSnapshotHeader(prefix), meta });
  }

  async #flush(): Promise<void> {
    while (this.#unsent.length > 0) {
      const batch = batchFrom(this.#unsent, 0);
      await this.#options.send(batch);
      this.#unsent.splice(0, batch.length);
    }
  }
}

function withMarks(meta: string | undefined, loads: readonly LoadMark[] = []): string | undefined {
  return loads.length > 0 ? formatMeta({ ...parseMeta(meta), loads }) : meta;
}
