import * as fs from "node:fs";
import {
  type Encoded,
  encodeContext,
  endingOf,
  Folding,
  Redaction,
  type Write,
  WriteEncoder,
  withContext,
} from "@kova-feed/codec";
import { checkConfig, settingsOf } from "@kova-feed/config";
import { openStore, parseAddresses } from "@kova-feed/iggy";
import { formatMeta } from "@kova-feed/log";
import { FeedError, type FeedSection, isNotice, type Logger, type Notice } from "@kova-feed/protocol";
import {
  announceLocally,
  CONTEXT_COLLECTION,
  dependenciesOf,
  messageOf,
  OutageTracker,
  randomText,
  splitNamespace,
  stderrLogger,
} from "@kova-feed/runtime";
import { type HookDependencies, HookQueue, type QueueStatus, type Standing } from "./hook-queue.ts";
import type { ServerReads } from "./load/server.ts";
import { isLsn } from "./lsn-watch.ts";

export type Role = "primary" | "standalone" | "follower" | "router";

/** With `scan` and `collections`, the feed also has backfills, first loads, copies and `verify`. */
export interface PublisherOptions extends Partial<ServerReads> {
  /** The `[feed]` section. Absent or not enabled, the publisher does nothing at all. */
  config: FeedSection | undefined;
  /** Asked at each commit, and once a second. Only a primary or a standalone publishes. */
  role(): Role;
  logger?: Logger;
}

export interface Transaction {
  /** Copies the write. Nothing is published before `commit`. */
  write(write: Write): void;
  /** `context`, of at most 4 KB, goes into each record. */
  commit(lsn: number, context?: object): void;
  abort(): void;
}

export interface Commit {
  lsn: number;
  writes: readonly Write[];
  /** Such as who made the change. It goes into each record, and may be 4 KB at most. */
  context?: object | undefined;
}

export interface PublisherStatus extends QueueStatus {
  state: "off" | "standby" | "publishing" | "closed";
  /** Writes that could not be encoded. Each became a gap. */
  unencodable: number;
}

/** No call here throws or rejects. */
export interface Publisher {
  /** Whether the feed wants a write now. Check it to skip gathering images. */
  readonly active: boolean;
  /** Call once the commit can no longer roll back. Several writes to one document are folded. */
  committed(commit: Commit): void;
  begin(): Transaction;
  notice(notice: Notice): void;
  status(): PublisherStatus;
  /** True if Iggy confirmed everything so far within `timeoutMs` (default 10,000), and is not found damaged. */
  flush(options?: { timeoutMs?: number }): Promise<boolean>;
  /** Flushes, then spools what is left. False, with an error in the log, if something is in neither place. */
  close(options?: { timeoutMs?: number }): Promise<boolean>;
}

const ROLES = ["primary", "standalone", "follower", "router"];
const DEFAULT_TIMEOUT_MS = 10_000;
const nothing = () => {};
const NO_TRANSACTION: Transaction = Object.freeze({ write: nothing, commit: nothing, abort: nothing });
const OFF: Publisher = Object.freeze({
  active: false,
  committed: nothing,
  begin: () => NO_TRANSACTION,
  notice: nothing,
  status: () => ({
    state: "off" as const,
    queued: 0,
    memoryBytes: 0,
    spoolBytes: 0,
    published: 0,
    dropped: 0,
    unencodable: 0,
  }),
  flush: async () => true,
  close: async () => true,
});

/** Throws for a bad configuration or a spool that cannot be used, so call it as the server starts. */
export function createPublisher(options: PublisherOptions): Publisher {
  const { config, role } = options;
  if (!config || !checkConfig(config).enabled) return OFF;
  if (typeof role !== "function") {
    throw new FeedError("BAD_OPTION", "role is not a function.", "Pass one that returns the node's role at present.");
  }
  parseAddresses(settingsOf(config).addresses);
  return new Hook(config, options, dependenciesOf(options, { openStore, disk: fs }));
}

function readsIn({ scan, collections }: PublisherOptions): ServerReads | undefined {
  if (scan === undefined && collections === undefined) return undefined;
  if (typeof scan === "function" && typeof collections === "function") return { scan, collections };
  const missing = typeof scan === "function" ? "collections" : "scan";
  throw new FeedError("BAD_OPTION", `${missing} is not a function.`, "Pass both scan and collections, or neither.");
}

/** A write that cannot be published. It is reported at the commit, and not at all after an abort. */
interface Fault {
  ns: unknown;
  why: string;
}

interface OpenTransaction {
  folding: Folding;
  faults: Fault[];
  /** Those that it wrote to. Their rules redact its context. */
  databases: Set<string>;
}

class Hook implements Publisher {
  readonly #queue: HookQueue;
  readonly #announcement: Disposable;
  readonly #redaction: Redaction;
  readonly #encoder: WriteEncoder;
  readonly #idPrefix = randomText(9);
  #transactions = 0;
  readonly #role: () => Role;
  readonly #logger: Logger;
  readonly #roleOutages: OutageTracker;
  #closed: Promise<boolean> | undefined;
  #lastLsn = 0;
  #unencodable = 0;

  constructor(config: FeedSection, options: PublisherOptions, dependencies: HookDependencies) {
    const { role, logger = stderrLogger } = options;
    const reads = readsIn(options);
    const redaction = new Redaction(config.redact);
    const standing = () => this.#askRole();
    this.#queue = new HookQueue({ ...dependencies, config, redaction, reads, standing, logger });
    const flush = (timeoutMs: number) => this.#queue.flush(timeoutMs);
    this.#announcement = announceLocally(settingsOf(config).addresses, { kind: "hook", flush });
    this.#redaction = redaction;
    this.#encoder = new WriteEncoder(redaction);
    this.#role = role;
    this.#roleOutages = new OutageTracker(logger, "role() answers again.");
    this.#logger = logger;
  }

  get active(): boolean {
    // True also when a commit could only be reported as missing: a caller that skips it would lose it in silence.
    return this.#queue.open && this.#askRole() !== "follows";
  }

  committed(commit: Commit): void {
    const { lsn, writes, context } = commit ?? {};
    if (!this.#accepts(lsn)) return;
    if (!Array.isArray(writes)) this.#gap({ ns: undefined, why: "the commit has no list of writes" }, lsn);
    else if (writes.length === 1 && isLsn(lsn) && context === undefined) {
      const faults: Fault[] = [];
      const record = this.#encode(writes[0], endingOf(lsn), faults);
      this.#reportFaults(faults, lsn);
      if (record) this.#queue.record(record, lsn);
    } else {
      const transaction = this.#transaction(isLsn(lsn) ? endingOf(lsn) : "");
      for (const write of writes) transaction.write(write);
      transaction.commit(lsn, context);
    }
  }

  begin(): Transaction {
    return this.#transaction("");
  }

  notice(notice: Notice): void {
    const isAccepted = this.#accepts(notice?.lsn);
    try {
      const text = JSON.stringify(notice);
      if (text.length > 65_536 || !isNotice(notice))
        throw new TypeError("a notice needs a kind and an lsn, within 64 KB");
      this.#queue.noticed(notice);
      if (isAccepted) this.#queue.notice(JSON.parse(text));
    } catch (error) {
      if (isAccepted) this.#gap({ ns: notice?.ns, why: messageOf(error) }, notice?.lsn);
    }
  }

  status(): PublisherStatus {
    const state = this.#closed ? "closed" : this.active ? "publishing" : "standby";
    const { problem, ...counts } = this.#queue.status;
    return { state, ...counts, unencodable: this.#unencodable, problem: this.#roleOutages.problem ?? problem };
  }

  flush({ timeoutMs = DEFAULT_TIMEOUT_MS } = {}): Promise<boolean> {
    return this.#queue.flush(timeoutMs);
  }

  close({ timeoutMs = DEFAULT_TIMEOUT_MS } = {}): Promise<boolean> {
    this.#announcement[Symbol.dispose]();
    this.#closed ??= this.#queue.close(timeoutMs);
    return this.#closed;
  }

  /** Without `ending`, it is added to each record at the commit, when the lsn is known. */
  #transaction(ending: string): Transaction {
    let open: OpenTransaction | undefined = { folding: new Folding(), faults: [], databases: new Set() };
    return {
      write: (write) => {
        if (!open) this.#logger.error({}, "A write was added to a transaction that had ended. It is not published.");
        else if (!this.active) open.faults[0] ??= { ns: undefined, why: "the node was not primary when it was made" };
        else {
          const record = this.#encode(write, ending, open.faults);
          if (!record) return;
          open.folding.add(write, record);
          open.databases.add(splitNamespace(write.ns).db);
        }
      },
      commit: (lsn, context) => {
        const ended = open;
        open = undefined;
        if (!ended || !this.#accepts(lsn)) return;
        if (!isLsn(lsn)) return this.#gap({ ns: undefined, why: "its lsn is not a whole number from 0 to 2^53" }, lsn);
        const records = [...ended.folding.records()];
        if (!ending) {
          const tail = Buffer.from(endingOf(lsn));
          for (const record of records) record.payload = Buffer.concat([record.payload, tail]);
        }
        const json = context === undefined ? undefined : this.#encodeContext(context, ended.databases, lsn);
        if (json) for (const record of records) record.payload = withContext(record.payload, json);
        this.#reportFaults(ended.faults, lsn);
        this.#publishTransaction(records, lsn, ended.faults.length > 0);
      },
      abort: () => {
        open = undefined;
      },
    };
  }

  #encode(write: Write, ending: string, faults: Fault[]): Encoded | undefined {
    try {
      return this.#encoder.encode(write, ending);
    } catch (error) {
      // Only our own reasons are repeated: an error from the caller's getter could quote a redacted value.
      const ours = error instanceof TypeError && /^(it|its|an image) /.test(error.message);
      faults.push({ ns: write?.ns, why: ours ? error.message : "reading it failed" });
      return undefined;
    }
  }

  /** A context that cannot go is no reason to hold the writes back. */
  #encodeContext(context: object, databases: Set<string>, lsn: number): Buffer | undefined {
    const hidden = [...databases].flatMap((db) => this.#redaction.hiddenIn(`${db}.${CONTEXT_COLLECTION}`) ?? []);
    try {
      return encodeContext(context, hidden.length > 0 ? hidden : undefined);
    } catch (error) {
      this.#logger.error({ lsn }, `A commit is published without its context. ${(error as FeedError).message}`);
      return undefined;
    }
  }

  #publishTransaction(records: readonly Encoded[], lsn: number, cut: boolean): void {
    const id = `${this.#idPrefix}.${(this.#transactions++).toString(36)}`;
    for (const [index, record] of records.entries()) {
      this.#queue.record(record, lsn, formatMeta({ transaction: { id, index, count: records.length }, cut }));
    }
  }

  #reportFaults(faults: readonly Fault[], lsn: number): void {
    this.#lastLsn = lsn;
    for (const fault of faults) this.#gap(fault, lsn);
  }

  #gap({ ns, why }: Fault, given: unknown): void {
    const where = {
      ...(typeof ns === "string" && { ns: ns.slice(0, 255) }),
      lsn: isLsn(given) ? given : this.#lastLsn,
    };
    const message = `A write was not published: ${why}.`;
    this.#unencodable++;
    this.#logger.error(where, `${message} A gap takes its place.`);
    this.#queue.notice({ kind: "gap", ...where, reason: "unencodable", message });
  }

  /** Whether a commit is to be published. One that should be and cannot is reported here. */
  #accepts(lsn: unknown): boolean {
    const role = this.#askRole();
    if (role === "follows") return false;
    const at = isLsn(lsn) ? lsn : this.#lastLsn;
    if (!this.#queue.open) this.#queue.missed(at);
    // A follower must not publish, so without a role a gap takes the write's place.
    else if (role === "unknown") this.#queue.drop(at, "unknown_role");
    return this.#queue.open && role === "leads";
  }

  #askRole(): Standing {
    try {
      const role = this.#role();
      if (!ROLES.includes(role)) throw new TypeError(`it returned ${JSON.stringify(role)}`);
      this.#roleOutages.cleared();
      if (role === "primary" || role === "standalone") return "leads";
    } catch (error) {
      const reason = `role() failed (${messageOf(error)}), so gaps take the place of writes.`;
      this.#roleOutages.failed(new FeedError("BAD_OPTION", reason, `It must return ${ROLES.join(", ")}.`));
      return "unknown";
    }
    this.#queue.endOrigin();
    return "follows";
  }
}
